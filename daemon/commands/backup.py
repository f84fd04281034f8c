"""`coolward backup` and `coolward restore`."""

import argparse
from datetime import datetime
from pathlib import Path

from coolward.daemon.backup.archive import Manifest, opened
from coolward.daemon.backup.make import make_backup
from coolward.daemon.backup.restore import restore
from coolward.daemon.commands.arguments import add_site
from coolward.daemon.operator.words import listed
from coolward.plugins import CoolwardError


class Backup:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        add_site(parser)
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="such as hall-a.zip")

    @staticmethod
    def run(args: argparse.Namespace) -> None:
        try:
            manifest = make_backup(args.site, args.output, args.registry)
        except OSError as error:
            raise CoolwardError(f"{_explained(error)} No backup was made.") from None
        print(f"{args.output} ({args.output.stat().st_size / 2**20:,.1f} MiB) holds {_contents(manifest)}.")
        print("It has the site's passwords and tokens in clear. Keep it safe, and off this gateway.")


class Restore:
    @staticmethod
    def configure(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="from `coolward backup`")
        parser.add_argument("-c", "--site", type=Path, required=True, metavar="SITE", help="where its site file goes")

    @staticmethod
    def run(args: argparse.Namespace) -> None:
        try:
            with opened(args.file) as backup:
                done = restore(backup, args.site, args.registry)
        except (CoolwardError, OSError) as error:
            why = _explained(error) if isinstance(error, OSError) else error
            raise CoolwardError(f"{why}\nNothing was changed.") from None
        made = datetime.fromtimestamp(backup.manifest.made).astimezone()
        lines = [f"Restored the backup of {made:%Y-%m-%d %H:%M %Z}. The state is in {done.state_dir}."]
        lines += [f"  wrote {path}" for path in done.written] + [f"  kept  {path}" for path in done.kept] + done.notes
        on_hold = f"{listed(done.on_hold)} on hold" if done.on_hold else "no unit on hold"
        lines.append(f"The daemon will start in {done.mode} mode, with {on_hold}. Repeat any order given since then.")
        if done.taken_as_held:
            lines.append(
                f"The old gateway may have left {listed(done.taken_as_held)} warm. Make sure that it is off, "
                "then start the daemon or run `coolward release`."
            )
        else:
            lines.append("If the old gateway took control after this backup, set the units' fallbacks at their panels.")
        print("\n".join(lines))


def _contents(manifest: Manifest) -> str:
    files = [entry.path for entry in manifest.entries if entry.role != "state"]
    state = [entry.path for entry in manifest.entries if entry.role == "state"]
    return f"{', '.join(files)}; and of the state folder, {listed(state, 20) or 'nothing yet'}"


def _explained(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror}.{' Try sudo.' if isinstance(error, PermissionError) else ''}"
