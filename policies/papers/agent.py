"""Runs a trained agent. Training and the daemon see and move the room through the same `Controls`."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from coolward.plugins import Array, Options, PolicyContext, Setpoints, Site, SitePath, Snapshot, ThermalModel
from coolward.policies.papers.agent_file import open_agent
from coolward.policies.papers.paper_policy import PaperPolicy, fans


class State(NamedTuple):
    """The DQN paper's."""

    rack_c: Array
    rack_kw: Array
    supply_c: Array
    fan_pct: Array


class Controls:
    """The papers' way: one agent sees everything and moves every supply, while the fans go to a fixed speed."""

    def __init__(self, site: Site, fan_pct: float, table: Array | None) -> None:
        """`table` holds the moves that each action stands for. Without one, the actions are the moves."""
        self.site = site
        self.table = table
        self.fan_pct = np.clip(fan_pct, *site.fan_range_pct)

    def observe(self, state: State) -> Array:
        """A row for each agent that shares the network."""
        return np.concatenate(state)[None]

    def choose(self, outputs: NDArray[Any]) -> NDArray[Any]:
        """The actions that the network's outputs stand for."""
        return outputs if self.table is None else outputs.argmax(axis=1)

    def moves(self, actions: NDArray[Any], state: State) -> Array:
        """Supply, then fan, 2 × units, from -1 to 1 of the site's step."""
        supply = actions if self.table is None else self.table[actions]
        fan = np.clip((self.fan_pct - state.fan_pct) / self.site.limits.fan_step_pct, -1, 1)
        return np.array([supply.ravel(), fan])


class AgentOptions(Options):
    agent: SitePath | None = Field(None, description="a file from `coolward train`; the shipped one unless given")
    fan_pct: float | None = Field(None, gt=0, le=100, description="every fan's speed; as in training unless given")


class Agent(PaperPolicy):
    Options = AgentOptions
    name: ClassVar[str]
    needs_model = False

    @staticmethod
    def controls(site: Site, fan_pct: float, model: ThermalModel | None) -> Controls:
        """Unless a subclass says otherwise, the network's outputs are the moves."""
        return Controls(site, fan_pct, table=None)

    def __init__(self, context: PolicyContext[AgentOptions]) -> None:
        super().__init__(context.site)
        self._file = open_agent(self.name, context.options.agent, self.site)
        model = context.require_model() if self.needs_model else None
        self._controls = self.controls(self.site, context.options.fan_pct or self._file.card.fan_pct, model)

    def decide(self, snapshot: Snapshot) -> Setpoints:
        live, site = snapshot.setpoints, self.site
        # A blind rack is taken to be as near its redline as the worst one that is read.
        over_k = np.nan_to_num(np.fmax.reduce(snapshot.rack_c - site.redline_c))
        rack_c = np.where(np.isnan(snapshot.rack_c), site.redline_c + over_k, snapshot.rack_c)
        state = State(rack_c, snapshot.rack_kw, live.supply_c, fans(live))
        outputs = self._file.run(self._controls.observe(state))
        supply, fan = self._controls.moves(self._controls.choose(outputs), state)
        return Setpoints(
            np.clip(state.supply_c + supply * self.step_c, *site.supply_range_c(snapshot.return_offset_k)),
            np.clip(state.fan_pct + fan * site.limits.fan_step_pct, *site.fan_range_pct),
            reason=f"the agent warms {np.sum(supply > 0)} and cools {np.sum(supply < 0)} of {len(supply)} units",
        )
