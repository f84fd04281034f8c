"""`coolward plugins`."""

import argparse
import json
from typing import Any

from coolward.plugins import Registry
from coolward.plugins.loader import GROUPS, Group


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("group", nargs="?", choices=GROUPS, help="list only these")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")


def run(args: argparse.Namespace) -> int:
    groups = [args.group] if args.group else GROUPS
    listing = {
        group: {name: _entry(args.registry, group, name) for name in args.registry.offers(group)} for group in groups
    }
    if args.json:
        print(json.dumps(listing, indent=2, default=str))
        return 0
    for group, entries in listing.items():
        print(f"{group}:")
        for name, entry in entries.items():
            print(f"  {name:<15} {entry['summary']}".rstrip())
            for key, option in entry["options"].items():
                default = f" = {option['default']}" if option.get("default") is not None else ""
                print(f"      {key + default:<36} {option['description']}".rstrip())
        print()
    return 0


def _entry(registry: Registry, group: Group, name: str) -> dict[str, Any]:
    if group in ("commands", "profiles"):
        return {"summary": getattr(registry.find(group, name), "summary", ""), "options": {}}
    try:
        plugin = registry.load(group, name)
    except Exception as error:
        return {"summary": f"unavailable: {error}", "options": {}}
    options = {}
    for prefix, attribute in (("", "Options"), ("", "Device"), ("point: ", "Point")):
        for key, field in getattr(getattr(plugin, attribute, None), "model_fields", {}).items():
            default = {} if field.is_required() else {"default": field.get_default(call_default_factory=True)}
            options[prefix + (field.alias or key)] = {"description": field.description or ""} | default
    options.pop("driver", None)
    return {"summary": (plugin.__doc__ or "").strip().split("\n")[0], "options": options}
