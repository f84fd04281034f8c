"""`coolward train`"""

import argparse
import shlex
from pathlib import Path

from tqdm import tqdm

from coolward.plugins import CoolwardError, Registry
from coolward.plugins.extras import require
from coolward.plugins.files import require_plot_file, require_writable
from coolward.plugins.loader import choices
from coolward.policies.papers.agent import Agent
from coolward.policies.papers.paper_policy import PAPER_FAN_PCT
from coolward.sim.rooms import ROOM_HELP
from coolward.sim.workload import open_trace

AGENTS = ("dqn-msp", "dqn-ssp", "dqn-branch", "ppo-msp", "ddpg-msp")
_NEEDS = ("gymnasium", "onnx", "stable_baselines3", "torch")
_MOST_EPISODES = 100_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", help=", ".join(AGENTS))
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--room", default="paper", help=f"{ROOM_HELP} (default: %(default)s)")
    where.add_argument("-c", "--site", type=Path, help="train on this site's fitted model; no device is contacted")
    parser.add_argument("--workload", action="append", metavar="PATH", help="may be repeated (default: synthetic)")
    parser.add_argument("--episodes", type=int, default=300, help="of 144 control intervals (default: %(default)s)")
    parser.add_argument("--fan-pct", type=float, default=PAPER_FAN_PCT, help="the fixed speed (default: %(default)g)")
    parser.add_argument("--seed", type=int, default=0, help="of the hall and the training (default: %(default)s)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the agent (default: POLICY.onnx)")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="the learning curve (default: a PNG beside the agent)"
    )


def run(args: argparse.Namespace) -> int:
    policy = _trainable(args.policy, args.registry)
    output = args.output or Path(f"{args.policy}.onnx")
    plot = args.plot or output.parent / f"{output.stem}.png"
    _check(args, output, plot)
    traces = [open_trace(source) for source in args.workload or [None]]
    require("train", *_NEEDS, needed_by="Training")
    from coolward.policies.papers.training.export import plot_curve, save_agent
    from coolward.policies.papers.training.session import Session, simulated_setups, site_setups

    if args.site:
        setups = site_setups(args.site, args.registry)
    else:
        setups = simulated_setups(policy, args.room, args.seed, args.registry)
    session = Session(policy, setups, traces, args.fan_pct, args.seed)
    with tqdm(total=session.played(args.episodes), unit="episode", desc=args.policy, disable=None) as progress:
        trainer = session.train(args.episodes, progress.update)
    command = _command(args, [trace.name for trace in traces])
    save_agent(trainer.actor, session.card(command), output)
    plot_curve(trainer.episodes, f"{args.policy} on {setups[0].site.name}, seed {args.seed}", plot)
    print(f"{output}: the best of {len(trainer.episodes)} episodes. Learning curve: {plot}")
    print(f"In simulated trials it used {trainer.best.cooling_kwh:,.0f} kWh an episode; {trainer.best.verdict}.")
    print(f"In a site file: policy: {{name: {args.policy}, agent: {output}}}")
    print(f"In a dry run: --policy {shlex.quote(f'{args.policy}:agent={output}')}")
    return 0


def _trainable(name: str, registry: Registry) -> type[Agent]:
    if name not in AGENTS:
        raise CoolwardError(f"'{name}' is not a policy that is trained. {choices(name, AGENTS)}")
    policy: type[Agent] = registry.load("policies", name)
    return policy


def _check(args: argparse.Namespace, output: Path, plot: Path) -> None:
    for flag, value, low, high in (
        ("--episodes", args.episodes, 1, _MOST_EPISODES),
        ("--fan-pct", args.fan_pct, 1, 100),
        ("--seed", args.seed, 0, 2**30),
    ):
        if not low <= value <= high:
            raise CoolwardError(f"{flag} {value} is out of range. Give {low} to {high:,}.")
    if plot == output:
        raise CoolwardError(f"The agent and its learning curve cannot both go in {plot}. Give --plot another file.")
    require_writable(output)
    require_plot_file(plot)


def _command(args: argparse.Namespace, workloads: list[str]) -> str:
    """With names for paths, since the file may be passed on."""
    words = ["coolward", "train", args.policy]
    words += ["-c", args.site.name] if args.site else ["--room", Path(args.room).name]
    words += [word for name in workloads for word in ("--workload", name)]
    return shlex.join(
        [*words, "--episodes", str(args.episodes), "--fan-pct", f"{args.fan_pct:g}", "--seed", str(args.seed)]
    )
