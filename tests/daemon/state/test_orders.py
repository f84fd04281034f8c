"""The operator's orders, through a restart and a change of the site file."""

import json
import shutil
from dataclasses import replace

import pytest

from coolward.daemon.clock import VirtualClock
from coolward.daemon.config.installation import PolicyChoice
from coolward.daemon.config.site_file.load import load_site
from coolward.daemon.state.orders import Orders
from coolward.plugins import Registry
from coolward.plugins.renames import Identity
from support.released import V1, released_site


@pytest.fixture
def filed(tmp_path):
    """The released fixture: control mode, under mpc."""
    return load_site(released_site(tmp_path), Registry())


def started(installation, sensors=(), wall=None):
    clock = VirtualClock()
    if wall is not None:
        clock.wall = lambda: wall + clock.elapsed_s
    orders = Orders(installation.state_dir, clock)
    orders.follow(installation, lambda: sensors)
    return orders


@pytest.mark.parametrize(("file", "mode"), [("state/orders.json", "control"), ("orders-shadow.json", "shadow")])
async def test_orders_of_version_1_open_whole_and_stay_so(filed, file, mode):
    stored = json.loads(shutil.copyfile(V1 / file, filed.state_dir / "orders.json").read_text())
    assert started(filed).overridden_in_version_1 == {"crac-2"}
    for _ in range(2):
        orders = started(filed, wall=stored["saved_at"])
        shown = {name: order.model_dump(exclude={"fingerprint"}) for name, order in orders.holds.shown().items()}
        assert (orders.mode(filed), shown) == (mode, stored["holds"])
        assert await orders.save() is None


async def test_the_mode_and_the_policy_last_until_the_file_changes_that_key(filed):
    orders, choice = started(filed), PolicyChoice("fixed", {"supply_c": 20}, filed.policy.folder)
    orders.set_mode("shadow", filed)
    orders.set_policy(choice, filed)
    await orders.save()
    assert (started(filed).mode(filed), started(filed).policy(filed)) == ("shadow", choice)

    edited = replace(filed, mode="shadow", policy=PolicyChoice("trim-respond", {}))
    orders = started(edited)
    assert orders.policy(edited).name == "trim-respond"
    await orders.keeper.flush(orders.keep)
    assert (started(filed).mode(filed), started(filed).policy(filed).name) == ("control", "mpc")


async def test_holds_and_mutes_follow_a_rename_and_wait_for_what_is_gone(filed):
    orders = started(filed)
    orders.mutes.give(Identity("a01/1", "address"), "wet", "me", 1)
    await orders.save()
    cracs = tuple(crac.model_copy(update={"name": f"new {crac.name}"}) for crac in filed.site.cracs)
    for kept, sensors, names in ((2, [], set()), (3, [Identity("b07/2", "address")], {"new crac-3", "b07/2"})):
        orders = started(replace(filed, site=filed.site.model_copy(update={"cracs": cracs[:kept]})), sensors)
        assert orders.holds.names | orders.mutes.names == names
        await orders.save()


async def test_a_mute_does_not_pass_to_the_inlet_that_takes_a_deleted_ones_name(filed):
    orders = started(filed)
    orders.mutes.give(Identity("a01/1", "broken"), "reads 85", "me", None)
    await orders.save()
    assert not started(filed, [Identity("a01/1", "healthy")]).mutes.names


async def test_a_hold_that_ran_out_while_no_daemon_ran_does_not_count(filed):
    orders, crac = started(filed, wall=2e9), filed.site.cracs[0]
    orders.holds.give(Identity(crac.name, crac.fingerprint), "filters", "me", 1)
    await orders.save()
    assert crac.name in started(filed, wall=2e9 + 3500).holds.names
    assert crac.name not in started(filed, wall=2e9 + 3700).holds.names


@pytest.mark.parametrize("text", ["", "{}", '{"version": 3}', "\x00" * 99])
async def test_orders_that_cannot_be_read_mean_shadow_mode_until_the_mode_is_set(filed, text):
    (filed.state_dir / "orders.json").write_text(text)
    await started(filed).save()
    orders = started(filed)
    assert orders.mode(filed) == "shadow" and (filed.state_dir / "orders.damaged").read_text() == text
    orders.set_mode("control", filed)
    await orders.save()
    assert started(filed).mode(filed) == "control"


async def test_under_systemd_a_restart_fails_closed_on_a_disk_that_takes_nothing(filed, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path_factory.mktemp("run")))
    orders, away = started(filed), filed.state_dir.with_name(f"{filed.state_dir.name}-away")
    orders.holds.give(Identity("crac-1"), "belts", "me", None)
    filed.state_dir.rename(away)
    assert await orders.save()
    away.rename(filed.state_dir)
    assert started(filed).mode(filed) == "shadow"
    assert await orders.keeper.flush(orders.keep) is None
    assert started(filed).mode(filed) == "control"


async def test_an_order_that_was_not_saved_says_so_and_a_restart_fails_closed(filed):
    (draft := filed.state_dir / ".orders.json.new").mkdir()
    orders = started(filed)
    orders.holds.give(Identity("crac-1"), "belts", "me", None)
    assert await orders.save() == "Is a directory"
    assert (started(filed).mode(filed), started(filed).holds.names) == ("shadow", {"crac-3"})
    draft.rmdir()
    assert await orders.keeper.flush(orders.keep) is None
    assert (started(filed).mode(filed), started(filed).holds.names) == ("control", {"crac-1", "crac-3"})
