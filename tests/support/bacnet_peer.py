"""The BACnet device of tests/peers/bacnet_device.js."""

import contextlib
import threading

from support.peers import node_peer

CELSIUS, FAHRENHEIT, KELVIN, WATTS, PERCENT, AMPERES, PASCALS, INCHES_OF_WATER = 62, 64, 63, 47, 98, 3, 53, 58
IN_ALARM, FAULT, OVERRIDDEN, OUT_OF_SERVICE = 1, 2, 4, 8


class BacnetPeer:
    def __init__(self, call):
        self._call, self._lock = call, threading.Lock()
        self.port = self.call("start", 0)

    def call(self, *words):
        with self._lock:
            return self._call(*words)

    def device(self, **keys):
        return {"driver": "bacnet", "host": "127.0.0.1", "port": self.port, "timeout_s": 20, **keys}

    def put(self, name, /, **keys):
        """Makes or changes an object, and returns its point."""
        self.call("set", {name: keys})
        return {"object": name}

    def inputs(self, count):
        """Analog inputs whose value is a quarter of their instance."""
        objects = {f"analog-input:{n}": {"value": n / 4, "units": CELSIUS, "reliability": 0} for n in range(count)}
        self.call("set", objects)
        return [{"object": name} for name in objects]

    def behave(self, **habits):
        self.call("behave", habits)

    def present(self, name):
        return self.call("get", name)["present"]

    def slots(self, name):
        return {rank: value for rank, value in enumerate(self.call("get", name)["slots"], 1) if value is not None}

    def requests(self, service):
        return [request for request in self.call("log") if request["service"] == service]


@contextlib.contextmanager
def bacnet_peer():
    with node_peer("@bacnet-js/client", "bacnet_device.js") as call:
        yield BacnetPeer(call)
