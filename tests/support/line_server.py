"""A device for the driver in docs/develop/plugins.md, and a `WritableRig`."""

import socketserver
import threading


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


class LineServer:
    def __init__(self):
        self.tags = {"a": 21, "b": 22, "c": 23, "setpoint": 20, "probe": 215}
        *self.sensors, self.setpoint, self.bad = ({"tag": tag} for tag in ("a", "b", "c", "setpoint", "missing"))
        self.device = {"driver": "lines", "host": "127.0.0.1", "port": 0}
        self._muted, self._spoilt, self._writes = False, None, 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = _Server(("127.0.0.1", self.device["port"]), lambda connection, *_: self._answer(connection))
        self.device["port"] = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def mute(self, muted):
        self._muted = muted

    def spoil_writes(self, how):
        self._spoilt = how

    def held(self):
        return self.tags["setpoint"]

    def writes(self):
        return self._writes

    def _answer(self, connection):
        verb, *words = connection.makefile().readline().split() or ["get"]
        if verb == "set":
            self._writes += 1
            value = float(words.pop())
            if words[0] in self.tags and self._spoilt != "ignore":
                self.tags[words[0]] = value
        if self._muted or (verb == "set" and self._spoilt == "drop-ack"):
            connection.recv(1)
        else:
            connection.sendall(" ".join(str(self.tags.get(tag, "nan")) for tag in words).encode() + b"\n")
