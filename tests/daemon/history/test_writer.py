import asyncio
import threading

from structlog.testing import capture_logs

from coolward.daemon import background
from coolward.daemon.events import Steered, Writing
from coolward.daemon.history import store, writer
from coolward.daemon.history.recorder import Recorder
from coolward.daemon.history.views import read_trail
from coolward.daemon.history.writer import History
from coolward.plugins import Kind
from support.modbus_server import wait_until
from support.operator import EPOCH, make_installation, make_poll, make_site


async def test_a_write_is_committed_when_flushed_returns_and_needs_no_site(tmp_path):
    async with History(Recorder(tmp_path)) as audit:
        for count in range(1, 20):
            audit.notice(Writing(EPOCH, str(count), "crac-1", Kind.FAN, 60, 100, "release"))
            await audit.flushed()
            assert len(read_trail(tmp_path, "writes", None, 100)) == count


async def test_leaving_stores_the_waiting_readings(tmp_path):
    async with writer.History(Recorder(tmp_path, make_installation(tmp_path))) as history:
        await history.flushed()
        history.notice(make_poll(make_site(), 10))
    with store.reading(tmp_path) as db:
        assert db.execute("SELECT count(*) FROM readings").fetchone() == (1,)


async def test_a_full_disk_is_logged_once_and_the_audit_trail_waits_for_room(tmp_path, monkeypatch):
    full = True
    open_to_write = store.open_to_write

    def with_no_room(state_dir):
        db = open_to_write(state_dir)
        if full:
            db.execute("PRAGMA max_page_count = 1")  # SQLite takes this as the present size
        return db

    monkeypatch.setattr(store, "open_to_write", with_no_room)
    monkeypatch.setattr(writer, "_RETRY_EVERY_S", 0.01)
    with capture_logs() as logs:
        async with History(Recorder(tmp_path)) as audit:
            for _ in range(3):
                audit.notice(Steered(EPOCH, "me", "x" * 10_000))
                await audit.flushed()
            assert "full" in audit.fault
            full = False
            wait_until(lambda: not audit.fault)
    assert len(read_trail(tmp_path, "changes", None, 100)) == 3
    assert [line["log_level"] for line in logs] == ["error", "info"]


async def test_a_hung_disk_holds_up_neither_writes_nor_the_stop_and_memory_is_bounded(tmp_path, monkeypatch):
    hung, freed = threading.Event(), threading.Event()
    monkeypatch.setattr(Recorder, "commit", lambda _: (hung.set(), freed.wait()))
    monkeypatch.setattr(writer, "_STALLED_S", 0)
    monkeypatch.setattr(background, "_STOP_S", 0.01)
    poll = make_poll(make_site(), 10)
    async with asyncio.timeout(30), History(Recorder(tmp_path)) as audit:
        hung.wait()
        for _ in range(1000):
            audit.notice(poll)
        await audit.flushed()
    assert len(audit._polls) < 1000
    freed.set()
    await asyncio.wrap_future(audit._done)
