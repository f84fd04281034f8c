"""Alarms in a simulated hall, when there are very many or when a reading hovers."""

import cProfile
import pstats

import numpy as np

from coolward.daemon.operator.alarms.board import AlarmBoard
from support.instruments import play


def test_a_hall_that_is_hot_all_over_names_twenty_racks_and_lists_the_rest_in_one_alarm():
    _, alarms = play("fixed", 0.02, "hall:30x3", spoil=lambda inlet_c, _: np.linspace(30, 39, len(inlet_c)))
    *own, others = [alarm for alarm in alarms if alarm.code == "emergency"]
    assert [alarm.subject for alarm in own] == [f"rack{number}" for number in range(30, 10, -1)]
    assert (others.subject, len(others.racks)) == ("others", 10)
    assert others.happened == "Also in the emergency: rack10, rack09, rack08, rack07, rack06 and 5 more."


def test_a_rack_that_hovers_at_its_redline_raises_one_alarm():
    def hover(inlet_c, time_s):
        inlet_c[0] = 27 if time_s % 20 else 26.9
        return inlet_c

    assert [alarm.subject for alarm in play("fixed", 0.05, spoil=hover)[1] if alarm.code == "hot"] == ["rack01"]


def test_racks_that_share_one_alarm_may_hover_too():
    def last_five_hover(inlet_c, time_s):
        return np.where(np.arange(len(inlet_c)) < 60, 27.5, 27.3 if time_s % 20 else 26.9)

    _, alarms = play("fixed", 0.03, "hall:25x3", spoil=last_five_hover)
    assert [alarm.subject for alarm in alarms if alarm.code == "hot"].count("others") == 1


def test_one_reading_at_the_redline_is_no_alarm_but_one_well_over_it_is():
    def once(reading_c):
        def spoil(inlet_c, time_s):
            inlet_c[0] = reading_c if time_s == 100 else 26.5
            return inlet_c

        return [alarm.code for alarm in play("fixed", 0.05, spoil=spoil)[1] if alarm.code == "hot"]

    assert (once(27.1), once(27.3)) == ([], ["hot"])


def test_looking_for_alarms_in_a_quiet_hall_takes_few_calls(monkeypatch):
    profile, update, updates = cProfile.Profile(), AlarmBoard.update, []
    monkeypatch.setattr(AlarmBoard, "update", lambda *given: updates.append(profile.runcall(update, *given)))
    assert play("fixed", 0.05, "hall:20x4")[1] == []
    assert pstats.Stats(profile).total_calls / len(updates) < 100
