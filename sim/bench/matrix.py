"""Runs many cases, after preparing what they share: a tuning for the rule, and a model for each room."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from coolward.daemon.policy.host import policy_options
from coolward.plugins import CoolwardError
from coolward.sim.bench.case import Case, Result, play, registry, trace_of
from coolward.sim.bench.journal import Journal
from coolward.sim.bench.tuning import TUNED_POLICY, rehearsal, tuned
from coolward.sim.scenarios import RANDOM, open_scenario
from coolward.sim.simulation import site_of
from coolward.sim.simulation.models import model_for

Jobs = Mapping[Case, Callable[[], Any]]
Work = Callable[[Jobs], Iterator[tuple[Case, Any]]]


def run_cases(cases: Sequence[Case], journal: Journal, processes: int) -> list[Result]:
    """A `trim-respond` that has no options of its own is tuned, except for bad nights."""
    left = [case for case in cases if case not in journal.results]
    _check(left)
    with tempfile.TemporaryDirectory(prefix="coolward-") as scratch, _workers(min(processes, len(left))) as work:
        days = {case: rehearsal(case) for case in left if case.policy == TUNED_POLICY and case.scenario != RANDOM}
        tunings = dict(_shown("tuning", work, {day: partial(tuned, day) for day in days.values()}))

        jobs = {}
        model_paths = {(case.room, case.seed): Path(scratch, f"{n}.model") for n, case in enumerate(left)}
        for case in left:
            choice = case.choice()
            if case in days:
                choice = choice._replace(options=tunings[days[case]])
            site = site_of(case.plant().layout, case.room)
            model = model_for(choice.name, case.room, site, case.plant, model_paths[case.room, case.seed], registry())
            jobs[case] = partial(play, case, choice, model)
        for case, result in _shown("runs", work, jobs):
            journal.add(case, result)
    return [journal.results[case] for case in cases]


def _check(cases: Sequence[Case]) -> None:
    """A mistake in any name is reported before the first run."""
    for case in {case.policy: case for case in cases}.values():
        choice = case.choice()
        try:
            policy_options(registry().load("policies", choice.name), choice)
        except CoolwardError as error:
            raise CoolwardError(f"The policy {choice.name} cannot start: {error}") from error
    for workload in {case.workload for case in cases}:
        trace_of(workload)
    for case in {replace(case, policy="", workload="", rack_meters=True) for case in cases if case.scenario != RANDOM}:
        open_scenario(case.scenario, case.plant().layout, case.hours * 3600)


def _shown(what: str, work: Work, jobs: Jobs) -> Iterator[tuple[Case, Any]]:
    yield from tqdm(work(jobs), what, total=len(jobs), disable=None, leave=False, unit="")


@contextmanager
def _workers(processes: int) -> Iterator[Work]:
    if processes <= 1:
        yield lambda jobs: ((case, job()) for case, job in jobs.items())
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start_worker)

    def work(jobs: Jobs) -> Iterator[tuple[Case, Any]]:
        cases = {pool.submit(job): case for case, job in jobs.items()}
        return ((cases[done], done.result()) for done in as_completed(cases))

    try:
        yield work
    except BrokenProcessPool:
        raise CoolwardError("A run's process died: a plugin crashed, or memory ran out. Try fewer --jobs.") from None
    finally:
        for worker in multiprocessing.active_children():
            worker.terminate()
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """The parent ends its workers, and alone writes to standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The pool's workers would wait for ever for a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
