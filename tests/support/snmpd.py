"""Net-SNMP's agent on a loopback port, serving the objects that a test gives it and nothing else."""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
import subprocess

import yaml

from support.modbus_server import wait_until
from support.shared import missing_peer

BASE = "1.3.6.1.4.1.8072.9999.9999"  # Net-SNMP's playpen
COMMUNITY, AUTH_PASSWORD, PRIVACY_PASSWORD = "hall-a", "0123456789", "it's #2: secret"
SUITES = [("SHA", "AES"), ("MD5", "DES"), ("SHA-224", "AES-192"), ("SHA-256", "AES-256"), ("SHA-512", "AES")]
SUITES += [("SHA-384", "AES"), ("SHA", "AES-256"), ("SHA", "AES-192-C"), ("SHA", "AES-256-C")]  # these lengthen a key
_MODULES = "override,vacm_conf,usmConf"


class Snmpd:
    """`objects` maps an OID to a whole number, or to a type and a value as snmpd.conf writes them."""

    def __init__(self, folder, objects, *directives):
        self.folder, self.objects, self.directives = folder, objects, directives
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """It keeps nothing, so each start has a new engine id unless a directive gives one."""
        program = shutil.which("snmpd", path=f"{os.environ['PATH']}:/usr/sbin") or missing_peer("snmpd")
        lines = [f"rocommunity {COMMUNITY} 127.0.0.1", *self.directives]
        for auth, privacy in SUITES:
            lines += [f'createUser {auth}.{privacy} {auth} "{AUTH_PASSWORD}" {privacy} "{PRIVACY_PASSWORD}"']
            lines += [f"rouser {auth}.{privacy} priv"]
        for oid, value in self.objects.items():
            lines += [f"override .{oid} {value if isinstance(value, str) else f'integer {value}'}"]
        config, log = self.folder / "peer.conf", self.folder / "snmpd.log"
        config.write_text("\n".join(lines) + "\n")
        log.write_text("")
        command = [program, "-f", "-C", "-c", config, "-r", "-I", _MODULES, "-Lf", log, f"udp:127.0.0.1:{self.port}"]
        environment = {"MIBS": "", "MIBDIRS": "", "SNMP_PERSISTENT_DIR": str(self.folder / "persistent")}
        self._process = subprocess.Popen(command, env=environment)
        wait_until(lambda: "NET-SNMP version" in log.read_text() or self._process.poll() is not None, 60)
        assert self._process.poll() is None, log.read_text()

    def stop(self):
        self._process.kill()
        self._process.wait()

    def freeze(self, frozen):
        self._process.send_signal(signal.SIGSTOP if frozen else signal.SIGCONT)

    def v2c(self, community=COMMUNITY, **keys):
        return self._device({"community": community}, version="2c", **keys)

    def v3(self, auth="SHA", privacy="AES", secrets=(), **keys):
        usual = {"user": f"{auth}.{privacy}", "auth_password": AUTH_PASSWORD, "privacy_password": PRIVACY_PASSWORD}
        return self._device(usual | dict(secrets), version=3, auth=auth, privacy=privacy, **keys)

    def _device(self, secrets, **keys):
        path = self.folder / f"secrets-{len(list(self.folder.glob('secrets-*')))}.yaml"
        path.write_text(yaml.safe_dump(secrets))
        place = {"driver": "snmp", "host": "127.0.0.1", "port": self.port}
        return {**place, "credentials": str(path), "timeout_s": 20, **keys}


class Relay(asyncio.DatagramProtocol):
    """Stands before an agent. `alter` turns each reply into the datagrams that the driver gets."""

    def __init__(self, agent):
        self.requests, self.replies, self.alter = [], [], lambda reply: [reply]
        self._agent = "127.0.0.1", agent.port

    def connection_made(self, transport):
        self._transport = self.answers_from = transport
        self.port = transport.get_extra_info("sockname")[1]

    def datagram_received(self, datagram, sender):
        if sender == self._agent:
            self.replies.append(datagram)
            for each in self.alter(datagram):
                self.answers_from.sendto(each, self._driver)
        else:
            self._driver = sender
            self.requests.append(datagram)
            self._transport.sendto(datagram, self._agent)


@contextlib.asynccontextmanager
async def relay_to(agent):
    transport, relay = await asyncio.get_running_loop().create_datagram_endpoint(lambda: Relay(agent), ("127.0.0.1", 0))
    with contextlib.closing(transport):
        yield relay
