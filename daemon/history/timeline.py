"""The audit trail's tables as one, newest first, by rack or unit, person and time."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from coolward.daemon.history.store import reading
from coolward.daemon.history.views import TRAIL_COLUMNS, Trail

# Of entries at the same instant, the cause is taken to come before its effect.
_ORDER: tuple[Trail, ...] = ("changes", "alarms", "proposals", "interventions", "writes")
_PERSON = "substr(who, 1, instr(who || ' (', ' (') - 1)"  # "ada" of "ada (command line)"
_ABOUT: dict[Trail, str] = {
    "writes": "crac = :about",
    "interventions": "crac = :about",
    "alarms": "(subject = :about OR instr(subject, :about || '/') = 1)",
    "changes": "(instr(replace(what, ',', ' ') || ' ', ' ' || :about || ' ') OR instr(what, ' ' || :about || '/'))",
}
_MOST_PEOPLE = 200


class Filter(NamedTuple):
    trails: Collection[Trail] = _ORDER
    about: str | None = None  # a rack or a unit
    who: str | None = None
    since: float = -math.inf
    until: float = math.inf


class Timeline(BaseModel):
    entries: list[dict[str, Any]] = Field(description="each as in `/api/history/{trail}`, with its `trail`")
    older: str | None = Field(description="give it as `before` for the next page; null on the last")
    people: list[str] = Field(description="those who have changed something, the latest first")


def read_timeline(state_dir: Path, wanted: Filter, before: str | None, limit: int) -> Timeline:
    last_at, last_rank, last_id = map(float, before.split("_")) if before else (math.inf, 0, 0)
    values = wanted._asdict() | {"until": min(wanted.until, last_at), "at": last_at, "rank": last_rank, "id": last_id}
    found = []
    with reading(state_dir) as db:
        db.execute("BEGIN")
        for rank, trail in enumerate(_ORDER):
            if not _can_match(trail, wanted):
                continue
            terms = ["at BETWEEN :since AND :until", f"(+at, {rank}, id) < (:at, :rank, :id)"]
            terms += [_ABOUT[trail]] if wanted.about else []
            terms += [f"{_PERSON} = :who COLLATE NOCASE"] if wanted.who else []
            names = ("at", "id", *TRAIL_COLUMNS[trail])
            query = f"SELECT {', '.join(names)} FROM {trail} WHERE {' AND '.join(terms)} ORDER BY at DESC, id DESC"
            for row in db.execute(f"{query} LIMIT {limit + 1}", values):
                found.append(((row[0], rank, row[1]), {"trail": trail, **dict(zip(names, row, strict=True))}))
        people = db.execute(f"SELECT {_PERSON} FROM changes GROUP BY 1 ORDER BY max(id) DESC LIMIT {_MOST_PEOPLE}")
        found.sort(key=lambda each: each[0], reverse=True)
        return Timeline(
            entries=[entry for _, entry in found[:limit]],
            older="_".join(map(str, found[limit - 1][0])) if len(found) > limit else None,
            people=[name for [name] in people],
        )


def _can_match(trail: Trail, wanted: Filter) -> bool:
    return trail in wanted.trails and (not wanted.who or trail == "changes") and (not wanted.about or trail in _ABOUT)
