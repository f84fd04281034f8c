"""What an operator has decided: the mode, the policy, holds and mutes. It outlasts a restart, and fails closed."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from coolward.daemon.clock import Clock
from coolward.daemon.config.installation import Installation, Mode, PolicyChoice
from coolward.daemon.operator.status import Order
from coolward.daemon.state.folder import ORDERS_FILE, UNSAVED_FILE
from coolward.daemon.state.stored import Keeper, keep_damaged, store
from coolward.plugins.renames import Identity, earlier_places


class StoredOrder(Order):
    fingerprint: str = ""


class ModeOrder(BaseModel):
    mode: Mode
    filed: Mode  # what the site file said then: the order ends when that changes


class PolicyOrder(BaseModel):
    name: str
    options: dict[str, Any]
    filed: str


class StoredOrders(BaseModel):
    version: Literal[1, 2]
    saved_at: float = 0
    mode: ModeOrder | None = None
    policy: PolicyOrder | None = None
    holds: dict[str, StoredOrder] = {}
    mutes: dict[str, StoredOrder] = {}
    lost: bool = False  # earlier orders could not be read, and nobody has set the mode since
    # Only in version 1.
    shadow: bool = False
    overridden: set[str] = set()


class _Standing(NamedTuple):
    order: StoredOrder
    ends_at: float  # monotonic


class TimedOrders:
    """Holds or mutes, by the name of the unit or the sensor."""

    def __init__(self, stored: dict[str, StoredOrder], saved_at: float, clock: Clock) -> None:
        # A gateway that boots in 1970 must not stretch an order by decades.
        to_monotonic = clock.now() - max(clock.wall(), saved_at)
        self._standing = {
            name: _Standing(order, math.inf if order.until is None else order.until + to_monotonic)
            for name, order in stored.items()
        }
        self._clock = clock
        self.names: frozenset[str] = frozenset()  # of those that apply to the site

    def follow(self, present: Callable[[], Sequence[Identity]], by_name: bool = True) -> None:
        """Takes each order to its equipment's present name. One whose equipment is gone waits for its return."""
        earlier = [Identity(name, each.order.fingerprint) for name, each in self._standing.items()]
        identities = present() if earlier else ()
        pairs = zip(identities, earlier_places(earlier, identities, by_name), strict=True)
        found = {new: self._standing.pop(earlier[place].name) for new, place in pairs if place is not None}
        for (name, fingerprint), (order, ends_at) in found.items():
            self._standing[name] = _Standing(order.model_copy(update={"fingerprint": fingerprint}), ends_at)
        self.names = frozenset(identity.name for identity, each in found.items() if self._clock.now() < each.ends_at)

    @property
    def astray(self) -> list[str]:
        """Those whose equipment is not found in the site."""
        return [name for name in self._standing if name not in self.names]

    def give(self, identity: Identity, reason: str, who: str, hours: float | None) -> None:
        order = StoredOrder(reason=reason, who=who, until=None, fingerprint=identity.fingerprint)
        self._standing[identity.name] = _Standing(order, self._clock.now() + 3600 * (hours or math.inf))
        self.names |= {identity.name}

    def lift(self, name: str) -> None:
        self._standing.pop(name, None)
        self.names -= {name}

    def expire(self) -> list[str]:
        ended = [name for name, each in self._standing.items() if self._clock.now() >= each.ends_at]
        for name in ended:
            self.lift(name)
        return ended

    def shown(self) -> dict[str, Order]:
        return {name: order for name, order in self.stored().items() if name in self.names}

    def stored(self) -> dict[str, StoredOrder]:
        """Expiry runs on the monotonic clock, and is given on the wall clock as that is now."""
        to_wall = self._clock.wall() - self._clock.now()
        return {
            name: order.model_copy(update={"until": ends_at + to_wall if math.isfinite(ends_at) else None})
            for name, (order, ends_at) in self._standing.items()
        }


class Orders:
    def __init__(self, state_dir: Path | None, clock: Clock) -> None:
        self._state_dir, self._clock = state_dir, clock
        stored = _load(state_dir) if state_dir else StoredOrders(version=2)
        self.lost, self.overridden_in_version_1 = stored.lost, stored.overridden
        self._mode = ModeOrder(mode="shadow", filed="control") if stored.shadow else stored.mode
        self._policy = stored.policy
        self.holds, self.mutes = (TimedOrders(each, stored.saved_at, clock) for each in (stored.holds, stored.mutes))
        self.keeper = Keeper[int]()
        self.keeper.saved = self._edition = 0
        self._given_edition = 0  # the one with an operator's last order

    def follow(self, installation: Installation, sensors: Callable[[], Sequence[Identity]]) -> None:
        """The site file has the last word on a key that has changed since the order."""
        units = [Identity(crac.name, crac.fingerprint) for crac in installation.site.owners]
        self.holds.follow(lambda: units)
        self.mutes.follow(sensors, by_name=False)  # `a01/1` names another inlet once the first is deleted
        before = self._mode, self._policy
        if self._mode and self._mode.filed != installation.mode:
            self._mode = None
        if self._policy and self._policy.filed != _as_text(installation.policy):
            self._policy = None
        self._edition += before != (self._mode, self._policy) or self.lost
        self.refresh()

    def mode(self, installation: Installation) -> Mode:
        if self.lost:
            return "shadow"
        return self._mode.mode if self._mode else installation.mode

    def policy(self, installation: Installation) -> PolicyChoice:
        order = self._policy
        return PolicyChoice(order.name, order.options, installation.policy.folder) if order else installation.policy

    def set_mode(self, mode: Mode, installation: Installation) -> None:
        self._mode = None if mode == installation.mode else ModeOrder(mode=mode, filed=installation.mode)
        self.lost = False

    def set_policy(self, choice: PolicyChoice, installation: Installation) -> None:
        order = PolicyOrder(name=choice.name, options=choice.options, filed=_as_text(installation.policy))
        self._policy = None if choice == installation.policy else order

    def changed(self) -> None:
        self._edition += 1

    def refresh(self) -> None:
        """Holds and mutes are stored with wall-clock times, which go wrong when that clock steps."""
        self._edition += bool(self.holds.names or self.mutes.names)

    async def save(self) -> str | None:
        """For an operator's order. Returns why it is not saved."""
        self.changed()
        self._given_edition = self._edition
        return await self.keeper.flush(self.keep)

    def keep(self) -> None:
        self.keeper.keep(self._edition, self._prepare)

    def _prepare(self) -> Callable[[], None] | None:
        stored = StoredOrders(
            version=2,
            saved_at=self._clock.wall(),
            mode=self._mode,
            policy=self._policy,
            holds=self.holds.stored(),
            mutes=self.mutes.stored(),
            lost=self.lost,
        )
        given = self._given_edition > (self.keeper.saved or 0)
        return partial(_write, self._state_dir, stored, given) if self._state_dir else None


def _as_text(choice: PolicyChoice) -> str:
    return f"{choice.name} {choice.options}"


def _load(state_dir: Path) -> StoredOrders:
    try:
        stored = StoredOrders.model_validate_json((state_dir / ORDERS_FILE).read_bytes())
    except FileNotFoundError:
        stored = StoredOrders(version=2)
    except (OSError, ValidationError):
        keep_damaged(state_dir / ORDERS_FILE)
        return StoredOrders(version=2, lost=True)
    return stored.model_copy(update={"lost": stored.lost or any(mark.exists() for mark in _unsaved_marks(state_dir))})


def _write(state_dir: Path, stored: StoredOrders, given: bool) -> None:
    try:
        store(state_dir / ORDERS_FILE, stored.model_dump_json(indent=1, exclude={"shadow", "overridden"}))
    except OSError:
        for mark in _unsaved_marks(state_dir) if given else ():
            with suppress(OSError):
                mark.touch()
        raise
    for mark in _unsaved_marks(state_dir):
        mark.unlink(missing_ok=True)


def _unsaved_marks(state_dir: Path) -> list[Path]:
    """A disk that has gone read-only takes no mark, and systemd's folder for the service is in memory."""
    return [Path(folder, UNSAVED_FILE) for folder in (state_dir, os.environ.get("RUNTIME_DIRECTORY")) if folder]
