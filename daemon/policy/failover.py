"""Asks the chosen policy for a proposal, and trim-respond once that one has failed."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from coolward.daemon.config.installation import Installation, PolicyChoice
from coolward.daemon.events import Arm
from coolward.daemon.policy.host import Decision, Host, PolicySpec
from coolward.daemon.policy.process import PolicyError, PolicyProcess, describe
from coolward.plugins import CoolwardError, Registry, Snapshot

BACKUP = "trim-respond"
BASELINE = "fixed"


class Failover:
    def __init__(
        self,
        installation: Installation,
        registry: Registry,
        *,
        isolates: Callable[[str], bool] = lambda _name: True,
        truth: Any = None,
    ) -> None:
        state_dir = None if installation.simulated else installation.state_dir
        self._spec = PolicySpec(installation.site, installation.policy, installation.model, state_dir)
        self._registry, self._isolates, self._truth = registry, isolates, truth
        self._filed = installation.policy
        self._policy: Host | PolicyProcess | None = None
        self._stand_ins: dict[str, Host] = {}
        self._turn = asyncio.Lock()
        self.failure: str | None = None

    def anew(self, installation: Installation) -> "Failover":
        """One like this, for a site that has been reloaded."""
        return Failover(installation, self._registry, isolates=self._isolates, truth=self._truth)

    def prefer(self, choice: PolicyChoice) -> None:
        """Before the start: an operator's choice, in place of the site file's."""
        self._spec = replace(self._spec, choice=choice)

    @property
    def choice(self) -> PolicyChoice:
        return self._spec.choice

    @property
    def ready(self) -> bool:
        return bool(self._policy or self.failure)

    def proposing(self, arm: Arm | None) -> str:
        if arm == "baseline":
            return BASELINE
        return BACKUP if self.failure else self.choice.name

    async def start(self) -> None:
        """A policy that says why it cannot run stops start-up, unless an operator chose it. Any other is replaced."""
        try:
            await self._switch(self.choice)
        except PolicyError as error:
            self.failure = str(error)
        except CoolwardError as error:
            if self.choice == self._filed:
                raise
            self.failure = str(error)

    async def swap(self, choice: PolicyChoice) -> None:
        """The old policy goes on until the new one has started."""
        try:
            await self._switch(choice)
        except PolicyError as error:
            raise CoolwardError(f"The policy {choice.name} cannot start: {error}") from error

    async def _switch(self, choice: PolicyChoice) -> None:
        spec = replace(self._spec, choice=choice)
        self._registry.find("policies", choice.name)
        policy = await self._build(spec)
        async with self._turn:
            old, self._policy, self._spec, self.failure = self._policy, policy, spec, None
            self._stand_ins.clear()
        if old:
            await old.close()

    async def _build(self, spec: PolicySpec) -> Host | PolicyProcess:
        if self._isolates(spec.choice.name):
            return await PolicyProcess.start(spec)
        try:
            return Host(spec, self._registry, self._truth)
        except CoolwardError:
            raise
        except Exception as error:
            raise PolicyError(describe(error)) from error

    async def decide(self, snapshot: Snapshot, arm: Arm | None) -> Decision:
        async with self._turn:
            if self._policy and arm != "baseline":
                try:
                    return await self._policy.ask(snapshot)
                except Exception as error:
                    self.failure = str(error) if isinstance(error, PolicyError | CoolwardError) else describe(error)
                    await self.close()
            return self._stand_in(self.proposing(arm)).decide(snapshot)

    def _stand_in(self, name: str) -> Host:
        """The backup and the baseline are small enough to trust in the daemon's process."""
        if name not in self._stand_ins:
            self._stand_ins = {name: Host(PolicySpec(self._spec.site, PolicyChoice(name, {})), self._registry)}
        return self._stand_ins[name]

    async def close(self) -> None:
        policy, self._policy = self._policy, None
        if policy:
            await policy.close()
