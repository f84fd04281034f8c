"""`coolward status`."""

import argparse
import json
from datetime import datetime

from coolward.daemon.commands.arguments import add_site
from coolward.daemon.commands.client import ask
from coolward.daemon.guard.reasons import Reason
from coolward.daemon.operator.status import CracStatus, Order, Status

_STATES = {"held": "steered", "free": "local", "not controlled": "read only"}  # as on the page


def configure(parser: argparse.ArgumentParser) -> None:
    add_site(parser)
    parser.add_argument("--json", action="store_true", help="print it all as JSON")


def run(args: argparse.Namespace) -> None:
    answer = ask(args, "status")
    print(json.dumps(answer, indent=2) if args.json else _text(Status.model_validate(answer)))


def _text(status: Status) -> str:
    lines = [f"{status.site}: {status.safety.upper()}, in {status.mode} mode, policy {status.policy}"]
    lines.append(status.summary)
    if status.filed_mode:
        lost = any(alarm.code == "orders-lost" for alarm in status.alarms)
        why = "Its orders were lost" if lost else "An operator chose this mode"
        lines.append(f"{why}. The site file says {status.filed_mode}.")
    if status.arm == "baseline":
        lines.append(
            f"A trial is in a baseline block, at the fallback setpoints. {status.chosen_policy} has the others."
        )
    if status.max_inlet_c is not None and status.headroom_k is not None:
        side = "under" if status.headroom_k > 0 else "OVER"
        hottest = f"{status.max_inlet_c:.1f} °C, at {status.hottest_rack}"
        closest = f"{abs(status.headroom_k):.1f} K {side} its redline"
        lines.append(f"The hottest inlet is {hottest}. The worst rack, {status.worst_rack}, is {closest}.")
    if status.reason:
        lines.append(f"Last proposal: {status.reason}")
    width = max(len(crac.name) for crac in status.cracs)
    lines += ["", *(f"{crac.name:<{width}}  {_unit(crac)}" for crac in status.cracs)]
    if status.mutes:
        lines += ["", *(f"Muted: {sensor}, {_order(order)}" for sensor, order in status.mutes.items())]
    for alarm in status.alarms:
        lines += ["", f"{alarm.severity.upper()} since {_moment(alarm.since)}: {alarm.happened}"]
        lines += [f"  Done: {alarm.did}", f"  To do: {alarm.to_do}"]
    return "\n".join(lines)


def _unit(crac: CracStatus) -> str:
    state = _STATES.get(crac.state, crac.state) + (
        "" if crac.running else ", on standby" if crac.standby else ", STOPPED"
    )
    parts = [f"{state:<11}"]
    for kind, setpoint in crac.setpoints.items():
        text = f"{crac.controls_on if kind == 'temperature' else kind} "
        text += "unread" if setpoint.live is None else f"{setpoint.live:.4g} {setpoint.unit}"
        if setpoint.proposed is not None and setpoint.proposed != setpoint.live:
            limit = f"; {setpoint.reason}" if setpoint.reason not in ("", Reason.POLICY) else ""
            text += f" (proposed {setpoint.proposed:.4g}{limit})"
        parts.append(f"{text:<15}")
    parts += [f"{key} {value:.4g} {unit}" for key, (value, unit) in crac.readings.items() if value is not None]
    if crac.hold:
        parts.append(_order(crac.hold))
    return "  ".join(parts).rstrip()


def _order(order: Order) -> str:
    return f"by {order.who}{f', until {_moment(order.until)}' if order.until else ''}: {order.reason}"


def _moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}"
