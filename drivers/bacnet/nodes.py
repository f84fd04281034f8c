"""What the links to one BACnet/IP address share."""

import itertools
import random
from collections import defaultdict

from coolward.drivers.common.ports import FixedPort
from coolward.drivers.common.rota import Rota

_BACNET_PORTS = range(0xBAC0, 0xBAD0)  # 47808 and the next fifteen, each a BACnet/IP network of its own


class Node:
    """A device or a router. A router has few buffers for each trunk, so each trunk gets one request at a time."""

    def __init__(self, port: int) -> None:
        self.trunks: dict[int, Rota] = defaultdict(Rota)  # by network number
        self.fixed_port = FixedPort(port if port in _BACNET_PORTS else _BACNET_PORTS[0])
        self.invoke_ids = itertools.count(random.randrange(256))
