"""The room as an OPC UA server with no security: a variable for each value, in a folder for its rack or unit."""

import contextlib
import logging
import math
from collections.abc import AsyncIterator
from typing import Any

from asyncua import ua
from asyncua.common.node import Node
from asyncua.server.server import Server
from asyncua.ua.status_codes import StatusCodes

from coolward.drivers.serve.room import HOST, Served, ServedRoom

logging.getLogger("asyncua").setLevel(logging.CRITICAL)

_NAMESPACE = "urn:coolward:room"


@contextlib.asynccontextmanager
async def serve(room: ServedRoom, port: int) -> AsyncIterator[Served]:
    url = f"opc.tcp://{HOST}:{port}"
    server = Server()
    await server.init()
    server.set_endpoint(url)
    server.set_server_name(f"coolward: the simulated room {room.simulation.site.name}")
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    server.set_identity_tokens([ua.AnonymousIdentityToken])
    namespace = await server.register_namespace(_NAMESPACE)
    folders: dict[str, Node] = {}
    for index, value in enumerate(room.values):
        owner, _, name = value.name.partition(".")
        if owner not in folders:
            folders[owner] = await server.nodes.objects.add_folder(f"ns={namespace};s={owner}", f"{namespace}:{owner}")
        node = await folders[owner].add_variable(f"ns={namespace};s={value.name}", f"{namespace}:{name}", 0.0)
        if value.knob:
            await node.set_writable()
        _bind(server, node.nodeid, room, index)
    async with server:
        points = [{"node": f"nsu={_NAMESPACE};s={value.name}"} for value in room.values]
        yield Served({"driver": "opcua", "url": url, "security": "none"}, points)


def _bind(server: Server, node: ua.NodeId, room: ServedRoom, index: int) -> None:
    def read(*_: Any) -> ua.DataValue:
        if math.isnan(number := float(room.read()[index])):
            return ua.DataValue(StatusCode=ua.StatusCode(ua.UInt32(StatusCodes.BadSensorFailure)))
        return ua.DataValue(ua.Variant(number, ua.VariantType.Double))

    def write(_node: Any, _attribute: Any, written: ua.DataValue) -> None:
        if isinstance(number := written.to_python(), int | float):
            room.write(index, number)

    server.set_attribute_value_callback(node, read)
    server.set_attribute_value_setter(node, write)
