"""Steps EnergyPlus, which wants to own the loop, by running it in a thread that waits at every timestep."""

import json
import re
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from coolward.plugins import Array, CoolwardError

Actuator = tuple[str, str, str]  # EnergyPlus's component type, control type and key
Variable = tuple[str, str]  # its name and key

_ERROR = re.compile(r"\*\* +(?:Severe|Fatal) +\*\* (.*)")
_WEATHER_RUN = 3  # `kind_of_sim`, when it is no design day


class Engine:
    """The thread ends when this object does."""

    def __init__(
        self, model: Mapping[str, Any], weather: Path, actuators: Sequence[Actuator], variables: Sequence[Variable]
    ) -> None:
        self._worker = worker = _Worker(model, weather, actuators, variables)
        worker.start()
        weakref.finalize(self, worker.finish)

    def step(self, values: Array) -> Array:
        """Sets each actuator, runs one timestep, and returns each variable."""
        self._worker.orders.put(values.tolist())
        answer = self._worker.answers.get()
        if isinstance(answer, Exception):
            self._worker.answers.put(answer)
            raise answer
        return np.array(answer)


class _Worker(threading.Thread):
    def __init__(
        self, model: Mapping[str, Any], weather: Path, actuators: Sequence[Actuator], variables: Sequence[Variable]
    ) -> None:
        from pyenergyplus.api import EnergyPlusAPI

        super().__init__(name="energyplus", daemon=True)
        self.orders: SimpleQueue[list[float] | None] = SimpleQueue()
        self.answers: SimpleQueue[list[float] | Exception] = SimpleQueue()
        self._model, self._weather, self._actuators, self._variables = model, weather, actuators, variables
        self._api = EnergyPlusAPI()
        self._handles: tuple[list[int], list[int]] | None = None
        self._stepping = self._ending = False

    def finish(self) -> None:
        self.orders.put(None)
        if threading.current_thread() is not self:  # the garbage collector may run in any thread
            self.join()

    def run(self) -> None:
        api = self._api
        state = api.state_manager.new_state()
        for variable in self._variables:
            api.exchange.request_variable(state, *variable)
        api.runtime.callback_begin_zone_timestep_before_set_current_weather(state, self._write)
        api.runtime.callback_end_zone_timestep_after_zone_reporting(state, self._read)
        api.runtime.set_console_output_status(state, False)
        try:
            with tempfile.TemporaryDirectory(prefix="coolward-") as folder:
                (path := Path(folder, "in.epJSON")).write_text(json.dumps(self._model))
                failed = api.runtime.run_energyplus(state, ["-w", str(self._weather), "-d", folder, str(path)])
                log = Path(folder, "eplusout.err").read_text()
                why = "; ".join(_ERROR.findall(log)[:3]) if failed else "its weather ran out."
        except OSError as error:
            why = str(error)
        api.state_manager.delete_state(state)
        self.answers.put(CoolwardError(f"EnergyPlus stopped: {why}"))

    def _write(self, state: int) -> None:
        exchange = self._api.exchange
        if self._ending or exchange.kind_of_sim(state) != _WEATHER_RUN or exchange.warmup_flag(state):
            return
        values = self.orders.get()
        if self._handles is None:
            self._handles = (
                [exchange.get_actuator_handle(state, *actuator) for actuator in self._actuators],
                [exchange.get_variable_handle(state, *variable) for variable in self._variables],
            )
            for name, handle in zip((*self._actuators, *self._variables), chain(*self._handles), strict=True):
                if handle < 0:
                    self.answers.put(CoolwardError(f"This version of EnergyPlus has no {name}."))
                    values = None
        if values is None:
            self._ending = True
            self._api.runtime.stop_simulation(state)
            return
        for handle, value in zip(self._handles[0], values, strict=True):
            exchange.set_actuator_value(state, handle, value)
        self._stepping = True

    def _read(self, state: int) -> None:
        if self._stepping and self._handles:
            self._stepping = False
            self.answers.put([self._api.exchange.get_variable_value(state, handle) for handle in self._handles[1]])
