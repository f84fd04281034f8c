"""Tells of each alarm once when it begins, and once when it ends. Each subject has its own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from importlib.resources import files

import yaml

from coolward.daemon.events import Alarm, Alarmed, AlarmKey
from coolward.daemon.operator.alarms.conditions import Condition, conditions
from coolward.daemon.operator.alarms.cooling import cooling_in_words
from coolward.daemon.operator.words import listed
from coolward.daemon.runtime.situation import Situation
from coolward.daemon.subscribers import Subscribers
from coolward.plugins.outlook import WORN_UNITS

TEXTS = yaml.load((files("coolward.daemon.operator.alarms") / "texts.yaml").read_bytes(), yaml.CSafeLoader)
MOST_SUBJECTS = 20  # of one code; a hall that is hot all over must not send thousands of messages
OTHERS = "others"
UNDELIVERED_AFTER_S = 4.0  # by then a message has failed three times
UNSAVED_AFTER_S = 6.0  # and history twice


class AlarmBoard:
    def __init__(self, subscribers: Subscribers) -> None:
        self.active: dict[AlarmKey, Alarm] = {}
        self.reload_fault: str | None = None
        self.damaged_history: str | None = None  # the name of a file that was set aside
        self.history_fault: Callable[[], str | None] = lambda: None
        self.delivery_faults: Callable[[], dict[str, str | None]] = dict  # by destination
        self._present_since: dict[AlarmKey, float] = {}  # monotonic
        self._subscribers = subscribers

    def update(self, at: float, situation: Situation) -> None:
        assert situation.snapshot
        now, present = situation.snapshot.time_s, list(conditions(situation, self.active.values()))
        if self.reload_fault:
            present.append(Condition("reload-failed", facts={"why": self.reload_fault}))
        if self.damaged_history:
            present.append(Condition("history-damaged", facts={"file": self.damaged_history}))
        if why := self.history_fault():
            present.append(Condition("history-unsaved", facts={"why": why}, after_s=UNSAVED_AFTER_S))
        for name, why in self.delivery_faults().items():
            if why:
                present.append(Condition("undelivered", name, {"why": why}, after_s=UNDELIVERED_AFTER_S))
        self._present_since = {each.key: self._present_since.get(each.key, now) for each in present}
        if not present and not self.active:
            return
        before, cooling = self.active, cache(partial(cooling_in_words, situation))
        due = (each for each in present if each.key in before or now - self._present_since[each.key] >= each.after_s)
        # After a reload, nothing clears before the hall has been read again.
        self.active = {} if situation.guard.room.seen or not situation.unpolled else dict(before)
        # Nor is a worn unit mended by a reload, or by a trial's block in which the policy is not asked.
        answer = situation.policy.answer
        if answer is None or (situation.policy.arm and WORN_UNITS not in answer.details):
            self.active |= {key: alarm for key, alarm in before.items() if alarm.code == "unit-worn"}
        for condition in self._within_bounds(due, before):
            key = condition.key
            self.active[key] = _in_words(condition, before[key].since if key in before else at, cooling)
        cleared = [Alarmed(at, alarm, active=False) for key, alarm in before.items() if key not in self.active]
        raised = [Alarmed(at, alarm, active=True) for key, alarm in self.active.items() if key not in before]
        raised.sort(key=lambda event: event.alarm.severity != "critical")  # a pager takes them one at a time
        for event in cleared + raised:
            self._subscribers.tell(event)

    @staticmethod
    def _within_bounds(due: Iterable[Condition], before: dict[AlarmKey, Alarm]) -> Iterator[Condition]:
        """Past the bound, further subjects share one alarm. Those that have their own keep it."""
        by_code = defaultdict(list)
        for condition in due:
            by_code[condition.code].append(condition)
        for code, subjects in by_code.items():
            if len(subjects) <= MOST_SUBJECTS or "many" not in TEXTS[code]:
                yield from subjects
                continue
            own = {each.key for each in sorted(subjects, key=lambda each: each.key not in before)[:MOST_SUBJECTS]}
            yield from (each for each in subjects if each.key in own)
            others = [each for each in subjects if each.key not in own]
            racks = tuple(dict.fromkeys(rack for each in others for rack in each.racks))
            yield Condition(code, OTHERS, {"others": listed([each.subject for each in others])}, racks)


def _in_words(condition: Condition, since: float, cooling: Callable[[], str]) -> Alarm:
    code, subject, facts, racks, _ = condition
    text, shared = TEXTS[code], "others" in facts
    happened = f"{text['many']}: {facts['others']}." if shared else text["happened"].format(subject=subject, **facts)
    did = cooling() if text["did"] == "{cooling}" else text["did"]
    to_do = text["to_do"].format(subject="NAME" if shared else subject)
    return Alarm(code, subject, text["severity"], happened, did, to_do, since, racks)
