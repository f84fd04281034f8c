import os
import tempfile
from pathlib import Path

import pytest

from coolward.daemon.cli import main
from coolward.daemon.operator.web import access
from support.operator import make_installation
from support.served import served

SHADOW = {"mode": "shadow"}


@pytest.fixture
def token(tmp_path, capsys):
    """Returns what the command printed, or its complaint."""
    (tmp_path / "site.yaml").write_text("state_dir: .")

    def token(*words):
        status = main(["token", *words, "-c", str(tmp_path / "site.yaml")])
        out, err = capsys.readouterr()
        return err if status else out.strip()

    return token


def test_a_token_steers_under_its_name_until_it_is_revoked(tmp_path, token):
    with served(make_installation(tmp_path)) as daemon, daemon.client(daemon.token) as shared:
        secret = token("add", "Ada", "Ødegård")
        with daemon.client(secret) as ada:
            assert ada.get("/api/live").json()["signed_in"] == {"name": "Ada Ødegård", "role": "steering"}
            assert ada.post("/api/mode", json=SHADOW | {"who": "the boss"}).status_code == 200
            assert token("list").startswith("Ada Ødegård  steering")
            assert token("revoke", "ada ødegård") == "The token of Ada Ødegård is revoked."
            assert ada.post("/api/mode", json=SHADOW).status_code == 401
            assert ada.get("/api/live").json()["signed_in"] is None
        assert shared.post("/api/mode", json=SHADOW).status_code == 200
        changes = [entry["what"] for entry in shared.get("/api/history/changes").json()]
    assert changes == ["revoked the token of Ada Ødegård", "made a steering token for Ada Ødegård"]
    assert [who for *_, who in daemon.hall.orders] == [
        "Ada Ødegård (signed in, HTTP from 127.0.0.1, for the boss)",
        "HTTP from 127.0.0.1",
    ]
    assert [path for path in tmp_path.iterdir() if secret.encode() in path.read_bytes()] == []
    assert (tmp_path / "tokens.json").stat().st_mode & 0o077 == 0


def test_a_read_only_token_reads_a_private_page_and_neither_steers_nor_blocks_steering(tmp_path, token, monkeypatch):
    monkeypatch.setattr(access, "CHANGES_PER_S", 0.3)
    secret, http = token("add", "wall", "--read-only"), {"listen": "127.0.0.1:0", "hosts": ["gateway.test"]}
    with served(make_installation(tmp_path, http=http)) as daemon, daemon.client(secret) as wall:
        paths = [path for path, methods in wall.get("/openapi.json").json()["paths"].items() if "post" in methods]
        assert {wall.post(path, json=SHADOW).json()["detail"] for path in paths} == {"The token of wall is read-only."}
        assert daemon.hall.orders == []
        with daemon.client(daemon.token) as shared:
            assert shared.post("/api/mode", json=SHADOW).status_code == 200
        token("revoke", "wall")
        assert wall.get("/api/status").status_code == 401


def test_a_damaged_file_lets_in_only_the_shared_token_and_is_kept(tmp_path, token):
    secret = token("add", "ada")
    with served(make_installation(tmp_path)) as daemon, daemon.client(secret) as ada:
        assert ada.post("/api/mode", json=SHADOW).status_code == 200
        (tmp_path / "tokens.json").write_text("{")
        assert ada.post("/api/mode", json=SHADOW).status_code == 401
        assert "damaged" in daemon.logged("no token by name")["cause"]
        with daemon.client(daemon.token) as shared:
            assert shared.post("/api/mode", json=SHADOW).status_code == 200
    assert "damaged" in token("add", "bo")
    assert (tmp_path / "tokens.json").read_text() == "{"


def test_mistakes_are_explained(token):
    assert "only the shared token" in token("list")
    token("add", "ada")
    assert "already has a token" in token("add", "ADA")
    assert "Did you mean ada?" in token("revoke", "adda")
    assert "Give the token's name" in token("add", " ")
    for name in ("x" * 61, "a\x1bb", "root (command line)", "Coolward"):
        assert "A name has up to 60" in token("add", name)
    assert len(token("list").splitlines()) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can stand in for sudo")
def test_under_sudo_the_files_stay_the_daemons(tmp_path, token):
    token("add", "first")  # loads all that the command imports
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 12345, 12345)
        (tmp_path / "site.yaml").write_text(f"state_dir: {folder}")
        token("add", "ada")
        assert {path.stat().st_uid for path in Path(folder).iterdir()} == {12345}
        assert {"tokens.json", "history.sqlite"} <= {path.name for path in Path(folder).iterdir()}
    assert os.geteuid() == 0
