// Talks to the daemon. The token lasts as long as the tab.

const READ_TIMEOUT_MS = 6000;

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  // The change was made, and only storing it failed.
  get unsaved() {
    return this.message.includes(", but the order was not saved");
  }
}

export const whyNot = (error) => (error instanceof Refusal ? error.message : "The daemon did not answer.");

async function request(path, options, token = sessionStorage.getItem("token")) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const reply = await fetch(`/api/${path}`, { headers, ...options });
  if (reply.ok) return reply.json();
  const { detail = `The daemon answered ${reply.status}.` } = await reply.json().catch(() => ({}));
  const problems = Array.isArray(detail) && detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join(" ");
  throw new Refusal(problems || detail, reply.status);
}

// A parameter that is null or empty is left out, and a list is repeated.
export function get(path, parameters = {}, token = undefined) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return request(`${path}?${query}`, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) }, token);
}

export const post = (path, change) => request(path, { method: "POST", body: JSON.stringify(change) });

// Wraps `load` so that `use` gets the answer to the latest question alone, or else why there is none. With `again`,
// the question is the same as before, and is not asked while its answer is still awaited.
export function latest(load, use) {
  let awaited = null;
  return async (again = false) => {
    if (again && awaited) return;
    const own = (awaited = load().then(
      (answer) => [answer, null],
      (error) => [null, whyNot(error)],
    ));
    const outcome = await own;
    if (awaited !== own) return;
    awaited = null;
    use(...outcome);
  };
}
