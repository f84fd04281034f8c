"""The `coolward` command. Only the sub-command that is called gets imported."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence

from coolward.plugins import Command, CoolwardError, Registry
from coolward.plugins.loader import choices, resolve


def main(argv: Sequence[str] | None = None) -> int:
    # Our matrices are small: more threads only cost start-up time and a gateway's other core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CoolwardError, OSError) as error:
        print(f"coolward: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("coolward: There is not enough memory for this. Give it more, or a smaller input.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _dispatch(words: list[str]) -> int:
    registry = Registry()
    commands: dict[str, Command] = registry.offers("commands")
    name = next((name for length in (2, 1) if (name := " ".join(words[:length])) in commands), None)
    if name is None:
        return _explain(words, commands)
    try:
        command = resolve(commands[name].target)
    except ImportError as error:
        raise CoolwardError(f"{name} cannot load: {error}") from error
    parser = argparse.ArgumentParser(prog=f"coolward {name}", description=commands[name].summary)
    parser.set_defaults(registry=registry)
    command.configure(parser)
    return int(command.run(parser.parse_args(words[len(name.split()) :])) or 0)


def _explain(words: list[str], commands: Mapping[str, Command]) -> int:
    if words == ["--version"]:
        from importlib.metadata import version

        print("coolward", version("coolward"))
        return 0
    typed = " ".join(word for word in words[:2] if not word.startswith("-"))
    listed = {name: command for name, command in commands.items() if not typed or name.startswith(f"{typed} ")}
    if not listed:
        raise CoolwardError(f"'{typed}' is not a command. {choices(typed, commands)}")
    print("usage: coolward COMMAND [--help] ...\n\nCuts a data hall's cooling energy, behind a safety guard.\n")
    for name, command in listed.items():
        print(f"  {name:<15}{command.summary}")
    return 0 if {"-h", "--help"} & set(words) else 2
