// Shortens long names to the part in which they differ.

// The start that all share, up to a separator or to their number. `reversed` gives their end instead.
function shared(names, reversed) {
  const words = (name) => name.match(/\d+|\p{L}+|./gsu)[reversed ? "reverse" : "slice"]();
  const split = names.map(words);
  const agree = (word, n) => split.every((other) => other[n] === word && other.length > n + 1);
  const differs = split[0].findIndex((word, n) => !agree(word, n));
  const own = split[0].slice(0, differs);
  return (reversed ? own.reverse() : own).join("");
}

export function shortener(names) {
  const start = names.length > 1 ? shared(names, false) : "";
  const rests = names.map((name) => name.slice(start.length));
  const end = names.length > 1 ? shared(rests, true) : "";
  const longest = names.reduce((most, name) => Math.max(most, name.length), 0);
  // "FRA2-DH3-C07" is better cut to "C07" than to "07", where there is room for that.
  const toSeparator = start.replace(/[\p{L}\d]+$/u, "");
  const cutFor = (letters) => {
    if (longest <= letters) return ["", ""];
    return [longest - toSeparator.length - end.length <= letters ? toSeparator : start, end];
  };
  return {
    cutFor,
    shorten(name, letters) {
      const [before, after] = cutFor(letters);
      const own = name.slice(before.length, name.length - after.length);
      return own.length <= letters ? own : `…${own.slice(1 - Math.max(letters, 2)).replace(/^[-_./ ]/, "")}`;
    },
  };
}
