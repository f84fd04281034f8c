"""The room as an OPC UA server with no security: a variable for each value, in a folder for its rack or unit."""

import contextlib
import logging
import math
from collections.abc import AsyncIterator
from typing import Any

from asyncua import ua
from asyncua.common.node import Node
from asyncua.server.server import Server
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.status_codes import StatusCodes

from coolward.drivers.serve.naming import Label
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
    tree = _Tree(server.nodes.objects, namespace, room.states_units)
    for index, value in enumerate(room.values):
        node = await tree.add(value.label, False if value.is_command else 0.0)
        if value.knob:
            await node.set_writable()
        _bind(server, node.nodeid, room, index)
    for label, number in room.others:
        await tree.add(label, number if label.unit else bool(number))
    async with server:
        labels = [value.label for value in room.values]
        points = [{"node": f"nsu={_NAMESPACE};s={label.name}"} | label.keys(with_unit=True) for label in labels]
        yield Served({"driver": "opcua", "url": url, "security": "none"}, points)


class _Tree:
    def __init__(self, top: Node, namespace: int, states_units: bool) -> None:
        self._folders: dict[tuple[str, ...], Node] = {(): top}
        self._namespace = ua.Int16(namespace)
        self._states_units = states_units

    async def add(self, label: Label, value: float) -> Node:
        """A name with no slash has its folder before its first dot."""
        *path, name = label.name.split("/") if "/" in label.name else label.name.split(".", 1)
        node = await (await self._folder(tuple(path))).add_variable(*self._names(label.name, name), value)
        if label.description:
            description = ua.DataValue(ua.Variant(ua.LocalizedText(label.description)))
            await node.write_attribute(AttributeIds.Description, description)
        if label.states:
            texts = [
                ua.EnumValueType(ua.Int64(raw), ua.LocalizedText(text)) for raw, text in enumerate(label.states, 1)
            ]
            await node.add_property(ua.NodeId(NamespaceIndex=self._namespace), "0:EnumValues", texts)
        if label.unit and self._states_units:
            units = ua.EUInformation(UnitId=ua.Int32(-1), DisplayName=ua.LocalizedText(label.unit))
            await node.add_property(ua.NodeId(NamespaceIndex=self._namespace), "0:EngineeringUnits", units)
        return node

    async def _folder(self, path: tuple[str, ...]) -> Node:
        if path not in self._folders:
            parent = await self._folder(path[:-1])
            self._folders[path] = await parent.add_folder(*self._names("/".join(path) + "/", path[-1]))
        return self._folders[path]

    def _names(self, identifier: str, name: str) -> tuple[ua.NodeId, ua.QualifiedName]:
        return ua.NodeId(ua.String(identifier), self._namespace), ua.QualifiedName(name, self._namespace)


def _bind(server: Server, node: ua.NodeId, room: ServedRoom, index: int) -> None:
    label = room.values[index].label

    def read(*_: Any) -> ua.DataValue:
        if math.isnan(number := float(room.read()[index])):
            return ua.DataValue(StatusCode=ua.StatusCode(ua.UInt32(StatusCodes.BadSensorFailure)))
        if room.values[index].is_command:
            return ua.DataValue(ua.Variant(bool(number), ua.VariantType.Boolean))
        return ua.DataValue(ua.Variant(label.raw(number), ua.VariantType.Double))

    def write(_node: Any, _attribute: Any, written: ua.DataValue) -> None:
        if isinstance(number := written.to_python(), int | float):
            room.write(index, label.value(float(number)))

    server.set_attribute_value_callback(node, read)
    server.set_attribute_value_setter(node, write)
