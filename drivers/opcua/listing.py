"""A server's variables, with their paths, units and states. The tree is browsed a level at a time."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from asyncua import ua
from asyncua.client.client import Client
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds
from asyncua.ua.status_codes import StatusCodes
from asyncua.ua.uaerrors import UaStatusCodeError

from coolward.drivers.opcua.config import OpcUaPoint, parse_node
from coolward.drivers.opcua.session import NoAnswerError, Session, attribute
from coolward.drivers.opcua.variables import found_point
from coolward.plugins import DeviceError
from coolward.plugins.browsing import FoundPoint, Progress, refuse_too_many

_BATCH = 100  # nodes in one browse
_STEP = 200  # variables between two reports of progress
_MOST_REFERENCES = 1000  # of one node in one reply; the rest follow
_MOST_DEPTH = 32
_SILENCES_IN_A_STEP, _MOST_SILENCES = 8, 80  # for each attribute; after these, it is no longer asked for
_MOST_CONNECTS = 30  # in a row that time out
_ATTRIBUTES = AttributeIds.DataType, AttributeIds.AccessLevel, AttributeIds.Description
_SERVERS_OWN = [ua.NodeId(ua.Int32(each)) for each in (ObjectIds.Server, ObjectIds.Aliases, ObjectIds.Locations)]
_PROPERTIES = {"EngineeringUnits", "EnumStrings", "EnumValues", "FalseState", "TrueState"}


class Variable(NamedTuple):
    node: ua.NodeId
    path: str
    properties: Mapping[str, ua.NodeId]


class Listing:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._batch = _BATCH
        self._silences = Counter[str]()
        self._of_types: dict[ua.NodeId, dict[str, Any]] = {}  # an enumeration's texts belong to its data type

    async def browse(self, start: str | None, progress: Progress) -> list[FoundPoint]:
        try:
            top = parse_node(start or f"i={ObjectIds.ObjectsFolder}")
        except ValueError as error:
            raise DeviceError(f"--start {start}: {error}") from None
        async with self._session.use() as client:
            variables = await self._variables(client, self._session.resolve(top), progress)
        found: list[FoundPoint | None] = []
        while part := variables[len(found) : len(found) + _STEP]:
            found += await self._found(part, with_values=True)
            progress(len(found), len(variables))
        return [point for point in found if point]

    async def describe(self, points: Sequence[OpcUaPoint]) -> list[FoundPoint]:
        async with self._session.use() as client:
            nodes = list(map(self._resolved, points))
            try:
                children = await self._children(client, nodes)
            except UaStatusCodeError:  # a user may be allowed to read, and not to browse
                children = [[] for _ in nodes]
        variables = [Variable(node, "", _properties(own)) for node, own in zip(nodes, children, strict=True)]
        return [found or FoundPoint({}) for found in await self._found(variables, with_values=False)]

    def _resolved(self, point: OpcUaPoint) -> ua.NodeId:
        try:
            return self._session.resolve(parse_node(point.node))
        except DeviceError:  # reading it says why
            return ua.NodeId()

    async def _variables(self, client: Client, top: ua.NodeId, progress: Progress) -> list[Variable]:
        """A node with two parents is listed once, by its shorter path. The server's own nodes are left out."""
        [name] = await _read(self._session, client, [attribute(top, AttributeIds.DisplayName)])
        if name is None:
            raise DeviceError(f"the server has no node {top.to_string()}")
        level, seen, variables = [(top, name.Text if top.NamespaceIndex else "", False)], {top, *_SERVERS_OWN}, []
        for _ in range(_MOST_DEPTH):
            below = []
            for first in range(0, len(level), _STEP):
                part = level[first : first + _STEP]
                all_children = await self._children(client, [node for node, _, _ in part])
                for (node, path, is_variable), children in zip(part, all_children, strict=True):
                    if is_variable:
                        variables.append(Variable(node, path, _properties(children)))
                    for child in children:
                        own = _local(child.NodeId)
                        if own and own not in seen and not (is_variable and _is_property(child)):
                            seen.add(own)
                            name = child.DisplayName.Text or child.BrowseName.Name
                            below.append((own, f"{path}/{name}".lstrip("/"), child.NodeClass == ua.NodeClass.Variable))
                refuse_too_many(len(seen))
                progress(len(seen), None)
            if not (level := below):
                return variables
        raise DeviceError(f"its tree is over {_MOST_DEPTH} levels deep. List a branch with --start")

    async def _children(self, client: Client, nodes: Sequence[ua.NodeId]) -> list[list[ua.ReferenceDescription]]:
        children: list[list[ua.ReferenceDescription]] = []
        while batch := nodes[len(children) : len(children) + self._batch]:
            request = ua.BrowseParameters(
                RequestedMaxReferencesPerNode=ua.UInt32(_MOST_REFERENCES), NodesToBrowse=list(map(_downwards, batch))
            )
            try:
                results = await client.uaclient.browse(request)
            except UaStatusCodeError:
                if len(batch) == 1:
                    raise
                self._batch = len(batch) // 2  # a PLC takes few nodes at once, and has several ways to say so
                continue
            if len(results) != len(batch):
                raise DeviceError(f"it sent {len(results)} results for {len(batch)} nodes")
            complete = [await _all_references(client, result) for result in results]
            for node, result, references in zip(batch, results, complete, strict=True):
                if result.StatusCode.value == StatusCodes.BadNoContinuationPoints:
                    if len(batch) == 1:
                        raise DeviceError("other clients hold all its continuation points. Try again later")
                    [references] = await self._children(client, [node])
                children.append(references)
        return children

    async def _found(self, variables: Sequence[Variable], *, with_values: bool) -> list[FoundPoint | None]:
        """None for a variable that holds no single number, such as a text or an array."""
        wanted = [*_ATTRIBUTES, AttributeIds.Value] if with_values else _ATTRIBUTES
        nodes = [each.node for each in variables]
        all_properties = await self._property_values([each.properties for each in variables])
        columns = [await self._attribute(nodes, which) for which in wanted]
        found = []
        for variable, properties, *values in zip(variables, all_properties, *columns, strict=True):
            own = dict(zip(wanted, values, strict=True))
            kind = own[AttributeIds.DataType]
            if isinstance(kind, ua.NodeId) and kind.NamespaceIndex:
                properties = await self._of_type(kind) | properties
            found.append(found_point(self._node_text(variable.node), variable.path, own, properties))
        return found

    async def _attribute(self, nodes: Sequence[ua.NodeId], which: AttributeIds, count_as: str = "") -> list[Any]:
        """A gateway holds up a read for each tag of a dead source, so one that times out is tried again in halves."""
        values: list[Any] = [None] * len(nodes)
        spans, key = deque([(0, len(nodes))] if nodes else []), count_as or which.name
        most_silences = min(self._silences[key] + _SILENCES_IN_A_STEP, _MOST_SILENCES)
        while spans and self._silences[key] < most_silences:
            start, end = spans.popleft()
            await self._outwait_server()
            try:
                async with self._session.use() as client:
                    wanted = [attribute(node, which) for node in nodes[start:end]]
                    values[start:end] = await _read(self._session, client, wanted)
            except NoAnswerError:
                self._silences[key] += 1
                middle = (start + end) // 2
                spans += [(start, middle), (middle, end)] if middle > start else []
        return values

    async def _outwait_server(self) -> None:
        """Some serve nobody, and open no session, until they have finished the read that timed out."""
        for _ in range(_MOST_CONNECTS - 1):
            try:
                async with self._session.use():
                    return
            except DeviceError as error:
                if not isinstance(error.__cause__, TimeoutError):
                    raise

    async def _of_type(self, kind: ua.NodeId) -> dict[str, Any]:
        if kind not in self._of_types:
            await self._outwait_server()
            async with self._session.use() as client:
                [children] = await self._children(client, [kind])
            [self._of_types[kind]] = await self._property_values([_properties(children)])
        return self._of_types[kind]

    async def _property_values(self, owners: Sequence[Mapping[str, ua.NodeId]]) -> list[dict[str, Any]]:
        nodes = [node for own in owners for node in own.values()]
        values = iter(await self._attribute(nodes, AttributeIds.Value, count_as="properties"))
        return [dict(zip(own, values, strict=False)) for own in owners]

    def _node_text(self, node: ua.NodeId) -> str:
        """By its namespace's URI, since the index may change when the server restarts."""
        if not 0 < node.NamespaceIndex < len(self._session.namespaces):
            return node.to_string()
        uri = self._session.namespaces[node.NamespaceIndex].replace("%", "%25").replace(";", "%3B")
        return f"nsu={uri};{ua.NodeId(node.Identifier).to_string()}"


async def _read(session: Session, client: Client, wanted: list[ua.ReadValueId]) -> list[Any]:
    """None where the status is not good."""
    results = await session.read(client, wanted)
    return [each.to_python() if not each.StatusCode or each.StatusCode.is_good() else None for each in results]


def _downwards(node: ua.NodeId) -> ua.BrowseDescription:
    return ua.BrowseDescription(
        NodeId=node,
        BrowseDirection=ua.BrowseDirection.Forward,
        ReferenceTypeId=ua.NodeId(ua.Int32(ObjectIds.HierarchicalReferences)),
        IncludeSubtypes=True,
        NodeClassMask=ua.UInt32(ua.NodeClass.Object | ua.NodeClass.Variable),
        ResultMask=ua.UInt32(ua.BrowseResultMask.All),
    )


async def _all_references(client: Client, result: ua.BrowseResult) -> list[ua.ReferenceDescription]:
    references = list(result.References or ())
    while result.ContinuationPoint and result.References:
        request = ua.BrowseNextParameters(False, [result.ContinuationPoint])
        [result] = await client.uaclient.browse_next(request)
        result.StatusCode.check()
        references += result.References or ()
        refuse_too_many(len(references))
    return references


def _local(node: ua.NodeId) -> ua.NodeId | None:
    """None for a node of another server."""
    return None if getattr(node, "ServerIndex", 0) else ua.NodeId(node.Identifier, node.NamespaceIndex)


def _is_property(child: ua.ReferenceDescription) -> bool:
    return bool(child.ReferenceTypeId.Identifier == ObjectIds.HasProperty)


def _properties(children: Sequence[ua.ReferenceDescription]) -> dict[str, ua.NodeId]:
    named = ((str(child.BrowseName.Name), _local(child.NodeId)) for child in children)
    return {name: node for name, node in named if name in _PROPERTIES and node}
