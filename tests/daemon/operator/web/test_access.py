import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from coolward.daemon.config.operator_settings import Http
from coolward.daemon.operator.web import access, server
from coolward.daemon.operator.web.app import MAX_BODY_BYTES
from coolward.daemon.operator.web.tokens import Tokens
from support.operator import make_installation
from support.served import served
from support.shared import missing_peer

SHADOW = {"mode": "shadow"}
ANY_PORT = {"listen": "127.0.0.1:0"}


def test_every_change_needs_the_token(daemon, reader):
    paths = [path for path, methods in reader.get("/openapi.json").json()["paths"].items() if "post" in methods]
    assert len(paths) == 6
    for path in paths:
        for given in (b"", b"Bearer", b"Bearer \xe9", b"Basic " + daemon.token.encode(), b"Bearer " + b"x" * 32):
            assert reader.post(path, json=SHADOW, headers={"Authorization": given}).status_code == 401
    assert daemon.hall.orders == []


def test_the_token_is_private_kept_and_never_logged(tmp_path):
    tokens = []
    for _ in range(2):
        with served(make_installation(tmp_path)) as daemon:
            tokens.append(daemon.token)
        assert tokens[-1] not in str(daemon.logs)
    assert tokens[0] == tokens[1]
    assert (tmp_path / "token").stat().st_mode & 0o077 == 0


def test_other_origins_and_unknown_hosts_are_refused_even_with_the_token(daemon, operator):
    for origin in ("http://example.test", "null", "http://127.0.0.1:1", "http://127.0.0.1"):
        assert operator.post("/api/mode", json=SHADOW, headers={"Origin": origin}).status_code == 403
        assert operator.get("/api/status", headers={"Origin": origin}).status_code == 403
    for host in ("example.test", "127.0.0.1.example.test", "[", ""):
        assert operator.get("/", headers={"Host": host}).status_code == 400
    assert daemon.hall.orders == []
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert operator.post("/api/mode", json=SHADOW, headers=tunnelled).status_code == 200


@pytest.mark.parametrize("listen", ["0.0.0.0:8750", "[::]:8750", "192.0.2.1:80", "gateway.test:80"])
def test_listening_beyond_loopback_needs_tls(listen):
    with pytest.raises(ValueError, match="in clear"):
        Http(listen=listen)


@pytest.mark.parametrize("listen", ["8750", "127.0.0.1", ":8750", "127.0.0.1:99999", "http://127.0.0.1:1", "::1:80"])
def test_a_bad_address_shows_a_good_one(listen):
    with pytest.raises(ValueError, match="an address and a port"):
        Http(listen=listen)


def test_beyond_loopback_reading_needs_the_token_too():
    http = Http(listen="0.0.0.0:8750", tls={"certificate": "c", "key": "k"})
    gate = access.Access(None, http, Tokens("t" * 16, None))

    def refusal(host, *headers):
        scope = {"method": "GET", "path": "/metrics", "server": ("192.0.2.1", 8750)}
        return gate._refusal(scope | {"headers": [(b"host", host), *headers]})

    token = (b"authorization", b"Bearer " + b"t" * 16)
    assert refusal(b"192.0.2.1:8750").status_code == 401
    assert refusal(b"192.0.2.2:8750", token).status_code == 400
    assert refusal(b"192.0.2.1:8750", token) is None


def test_tls_under_a_name_serves_only_the_empty_page_without_the_token(tmp_path):
    if not shutil.which("openssl"):
        missing_peer("openssl")
    make = (
        "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "secret").write_bytes(b"\xef\xbb\xbf0123456789abcdef\r\n")
    tls = {"certificate": tmp_path / "cert", "key": tmp_path / "key"}
    http = ANY_PORT | {"tls": tls, "hosts": ["Gateway.test"], "token_file": tmp_path / "secret"}
    trust = ssl.create_default_context(cafile=tmp_path / "cert")
    with served(make_installation(tmp_path, http=http)) as daemon, daemon.client(verify=trust) as client:
        assert daemon.url.startswith("https://")
        client.headers["Host"] = "gateway.test"
        assert [client.get(path).status_code for path in ("/", "/static/main.js")] == [200, 200]
        private = ("/api/live", "/api/site", "/api/history/writes", "/metrics", "/healthz", "/openapi.json")
        assert {client.get(path).status_code for path in private} == {401}
        client.headers["Authorization"] = "Bearer 0123456789abcdef"
        assert {client.get(path).status_code for path in private} == {200}


def test_a_weak_token_file_refuses_every_change_and_says_why(tmp_path):
    (tmp_path / "secret").write_text("short")
    with served(make_installation(tmp_path, http=ANY_PORT | {"token_file": tmp_path / "secret"})) as daemon:
        assert "16 or more" in daemon.logged("no token")["cause"]
        with daemon.client("short") as client:
            assert client.get("/api/status").status_code == 200
            assert client.post("/api/mode", json=SHADOW).status_code == 403


def test_a_large_body_is_refused(operator):
    assert operator.post("/api/mode", json=SHADOW | {"who": "x" * MAX_BODY_BYTES}).status_code == 413


def test_deep_nesting_and_endless_headers_are_refused(daemon, operator):
    for depth in (100, 600, 30_000):
        body = f'{{"name": "mpc", "options": {{"a": {"[" * depth}{"]" * depth}}}}}'
        reply = operator.post("/api/policy", content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code in (400, 422), depth
    with socket.create_connection(("127.0.0.1", urlsplit(daemon.url).port), 30) as client:
        client.sendall(b"GET / HTTP/1.1\r\nCookie: " + b"x" * 70_000)
        assert client.recv(12) == b"HTTP/1.1 400"
    assert daemon.hall.orders == []


def test_a_runaway_reader_is_slowed_but_cannot_block_a_hand_back(tmp_path, monkeypatch):
    monkeypatch.setattr(access, "READS_PER_S", 1)
    with served(make_installation(tmp_path)) as daemon, daemon.client(daemon.token) as client:
        assert any(client.get("/healthz").status_code == 429 for _ in range(100))
        assert client.post("/api/mode", json=SHADOW).status_code == 200


def test_idle_clients_are_bounded_and_hold_up_neither_others_nor_the_stop(daemon, operator):
    address = ("127.0.0.1", urlsplit(daemon.url).port)
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(server.MAX_CONNECTIONS + 1)]
        assert idle[0].recv(1) == b""
        idle[-1].sendall(b"GET /api/status HTTP/1.1\r\nHo")
        assert operator.post("/api/mode", json=SHADOW).status_code == 200
        daemon.stop()
        assert idle[-1].recv(1) == b""
