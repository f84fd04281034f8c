"""One rack's or unit's history.

A row holds the highest, and then the mean, of each rack's and unit's points. It is not compressed, so that a week of
one rack is quick to pick out. Its numbers are of half precision, which is a sixtieth of a degree at a redline.
"""

import math
import sqlite3
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from coolward.daemon.history.points import RECORDED, name_of, stored_names
from coolward.daemon.history.store import reading
from coolward.plugins import Array, Signal, Site, Snapshot

_STEPS = 480  # in an answer, at most
# Past either, the hourly rows are read in place of the fine ones.
_MOST_FINE_ROWS = 12_000
_MOST_FINE_BYTES = 64e6
_IN_SPAN = "at BETWEEN ?1 - 7200 AND ?2 AND at + seconds > ?1"  # the first term is for the index

_Row = tuple[float, float, Array]  # its start, its length, and the highest and mean of each recorded point


class Line(BaseModel):
    unit: str
    highest: list[float | None]
    mean: list[float | None]


class Series(BaseModel):
    at: list[float] = Field(description="the first moment recorded in each step")
    seconds: list[float] = Field(description="the time recorded in it")
    lines: dict[str, Line] = Field(description="by point, such as `inlet` or `fan`, for those that were read")


def values_of(site: Site, snapshot: Snapshot) -> Array:
    """A poll, in a row's order. A rack has the highest of its inlets."""
    arrays = []
    for point in RECORDED:
        owners, values = len(site.owners_of(point)), snapshot.of(point)
        arrays.append(
            np.full(owners, np.nan)
            if values is None or not owners
            else np.fmax.reduce(values.reshape(owners, -1), axis=1)
        )
    return np.concatenate(arrays)


def pack(highest: Array, mean: Array) -> bytes:
    return np.array([highest, mean], "<f2").tobytes()


def read_series(state_dir: Path, owner: str, since: float, until: float) -> Series:
    with reading(state_dir) as db:
        db.execute("BEGIN")
        rows = list(_rows(db, owner, since, until))
    if not rows:
        return Series(at=[], seconds=[], lines={})
    at, seconds, values = (np.array(column, float) for column in zip(*rows, strict=True))
    _, starts = np.unique((at - at[0]) // ((at[-1] - at[0] + 1) / _STEPS), return_index=True)
    highest = np.fmax.reduceat(values[:, 0], starts)
    weights = seconds[:, None] * ~np.isnan(values[:, 1])
    known_s = np.add.reduceat(weights, starts)
    mean = np.add.reduceat(np.nan_to_num(values[:, 1]) * weights, starts) / np.where(known_s > 0, known_s, np.nan)
    lines = {
        str(point): Line(unit=point.spec.quantity.symbol, highest=high.round(2).tolist(), mean=usual.round(2).tolist())
        for point, high, usual in zip(RECORDED, highest.T, mean.T, strict=True)
        if not np.isnan(high).all()
    }
    return Series(at=at[starts].tolist(), seconds=np.add.reduceat(seconds, starts).tolist(), lines=lines)


def _rows(db: sqlite3.Connection, owner: str, since: float, until: float) -> Iterator[_Row]:
    """Each part of the span comes from the finest table that has it."""
    tables = ["series_hours", "series_fine"] if _is_quick_in_full(db, since, until) else ["series_hours"]
    begins = [db.execute(f"SELECT ifnull(min(at), ?) FROM {table}", [until]).fetchone()[0] for table in tables]
    yield from _worst_inlets(db, owner, since, min(until, *begins) - 1)

    @cache
    def places(layout: int) -> tuple[list[int], Array]:
        """Where the owner's points are in a row, and NaN to add to those that it lacks."""
        names = {name: place for place, name in enumerate(stored_names(db, layout)["series"])}
        found = [names.get(name_of(owner, point)) for point in RECORDED]
        return [place or 0 for place in found], np.array([math.nan if place is None else 0 for place in found])

    for table, end in zip(tables, [*(begin - 1 for begin in begins[1:]), until], strict=True):
        for at, seconds, layout, packed in db.execute(
            f"SELECT at, seconds, layout, series FROM {table} WHERE {_IN_SPAN} ORDER BY at", [since, min(end, until)]
        ):
            own, lacking = places(layout)
            yield at, seconds, np.frombuffer(packed, "<f2").reshape(2, -1).take(own, axis=1) + lacking


def _is_quick_in_full(db: sqlite3.Connection, since: float, until: float) -> bool:
    [rows] = db.execute("SELECT count(*) FROM series_fine WHERE at BETWEEN ? AND ?", [since, until]).fetchone()
    newest = db.execute("SELECT length(series) FROM series_fine ORDER BY id DESC LIMIT 1").fetchone()
    return bool(newest and rows <= min(_MOST_FINE_ROWS, _MOST_FINE_BYTES / newest[0]))


def _worst_inlets(db: sqlite3.Connection, rack: str, since: float, until: float) -> Iterator[_Row]:
    """All that history's formats 1 and 2 kept of a rack for long."""

    @cache
    def place(layout: int) -> int | None:
        query = "SELECT key FROM layouts, json_each(site, '$.racks')"
        query += " WHERE layouts.id = ? AND json_extract(value, '$.name') = ?"
        return next((key for [key] in db.execute(query, [layout, rack])), None)

    for at, seconds, layout, packed in db.execute(
        f"SELECT at, seconds, layout, racks FROM rack_periods WHERE {_IN_SPAN} ORDER BY at", [since, until]
    ):
        if (own := place(layout)) is not None:
            values = np.full((2, len(RECORDED)), np.nan)
            values[0, RECORDED.index(Signal.INLET)] = np.frombuffer(packed, "<f4")[own]
            yield at, seconds, values
