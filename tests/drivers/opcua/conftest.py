import pytest

from support.peers import free_port, node_opcua


class Peer:
    """One node-opcua server at a time, always on the same port."""

    def __init__(self, call):
        self.call, self.port, self._options = call, free_port(), None

    def start(self, **options):
        """Leaves a server with these options running."""
        if options != self._options:
            self.stop()
            self.certificate, self._options = self.call("start", {"port": self.port, **options}), options

    def stop(self):
        if self._options is not None:
            self.call("stop")
        self._options = None

    def device(self, port=None, **keys):
        url = f"opc.tcp://127.0.0.1:{port or self.port}"
        return {"driver": "opcua", "url": url, "security": "none", "timeout_s": 20, **keys}


@pytest.fixture(scope="session")
def peer(tmp_path_factory):
    with node_opcua(tmp_path_factory.mktemp("node-opcua")) as call:
        yield Peer(call)


@pytest.fixture
def uri(request):
    """A namespace for this test alone."""
    return "urn:" + "".join(filter(str.isalnum, request.node.name))


@pytest.fixture
def nodes(peer, uri):
    """Puts variables on an unencrypted server, and returns their points."""

    def nodes(**variables):
        peer.start()
        peer.call("writes")
        peer.call("add", uri, variables)
        return [{"node": f"nsu={uri};s={name}"} for name in variables]

    return nodes
