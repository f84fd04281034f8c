"""When the policy is asked, and which of its proposals stands."""

import asyncio
import math
import random
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coolward.daemon.clock import Clock
from coolward.daemon.config.installation import Installation
from coolward.daemon.events import Arm, Proposed
from coolward.daemon.guard.decide import Proposal, live_values
from coolward.daemon.guard.moves import cooler, cools
from coolward.daemon.policy.failover import Failover
from coolward.daemon.runtime.situation import PolicyStanding
from coolward.daemon.subscribers import Subscribers
from coolward.plugins import Setpoints, Snapshot

PROPOSAL_INTERVALS = 1.5  # how long a proposal stands


class PolicySchedule:
    def __init__(
        self,
        installation: Installation,
        failover: Failover,
        subscribers: Subscribers,
        clock: Clock,
        on_proposal: Callable[[], None],
    ) -> None:
        self._failover = failover
        self._due = True
        self.proposal: Proposal | None = None
        self._answer: Setpoints | None = None  # the last regular answer
        self._racks_of: dict[str, tuple[str, ...]] = {}
        self.asking: list[asyncio.Task[None]] = []
        self._site, self._trial = installation.site, installation.operator.trial
        self._subscribers, self._clock, self._on_proposal = subscribers, clock, on_proposal
        self._recheck_at = math.inf

    def call_for_decision(self, afresh: bool) -> None:
        self.proposal, self._due = None if afresh else self.proposal, True

    def standing(self) -> PolicyStanding:
        failover, (arm, _) = self._failover, self.trial_block()
        names = failover.choice.name, failover.proposing(arm)
        return PolicyStanding(*names, arm, failover.failure, self._answer, self.proposal, self._racks_of)

    def trial_block(self) -> tuple[Arm | None, int | None]:
        """Blocks come in pairs, with a coin to order each. They follow the calendar, so a restart changes nothing."""
        if self._trial is None:
            return None, None
        block = int(self._clock.wall() // (3600 * self._trial.block_hours))
        policy_first = random.Random(f"{self._trial.seed} {block // 2}").random() < 0.5
        return "policy" if (block % 2 == 0) == policy_first else "baseline", block

    def ask(self, snapshot: Snapshot) -> None:
        if self.asking or not (self._due or snapshot.time_s >= self._recheck_at) or not self._failover.ready:
            return
        # With nothing to go on, a policy could only fail.
        if np.isnan(snapshot.rack_c).all() or np.isnan(snapshot.setpoints.supply_c).all():
            return
        early, self._due = not self._due, False
        self.asking.append(asyncio.create_task(self._ask(replace(snapshot, early=early))))

    async def _ask(self, snapshot: Snapshot) -> None:
        arm, _ = self.trial_block()
        try:
            decision = await self._failover.decide(snapshot, arm)
        finally:
            self.asking.clear()
        recheck_s = decision.setpoints.recheck_s
        self._recheck_at = (
            math.inf if recheck_s is None else snapshot.time_s + max(recheck_s, self._site.poll_interval_s)
        )
        if not snapshot.early:
            expires_at = self._clock.now() + PROPOSAL_INTERVALS * self._site.control_interval_s
            self.proposal, self._answer = Proposal(decision.values, expires_at, decision.rise_k), decision.setpoints
            self._racks_of = decision.racks_of
        elif (
            self.proposal
            and (values := self._with_cooling(self.proposal, decision.values, snapshot)) != self.proposal.values
        ):
            self.proposal = self.proposal._replace(values=values)
        else:
            return
        policy = self._failover.proposing(arm)
        self._subscribers.tell(
            Proposed(self._clock.wall(), policy, decision.setpoints, decision.decision_ms, snapshot.early)
        )
        self._on_proposal()

    def _with_cooling(self, standing: Proposal, early: list[float], snapshot: Snapshot) -> list[float]:
        """An early answer can only add cooling."""
        rows = zip(self._site.knobs, standing.values, early, live_values(self._site, snapshot), strict=True)
        return [
            old if math.isnan(new) or not cools(kind) else cooler(kind, live if math.isnan(old) else old, new)
            for (_, kind, _), old, new, live in rows
        ]

    async def close(self) -> None:
        for task in self.asking:
            task.cancel()
        await asyncio.gather(*self.asking, return_exceptions=True)
