"""Alarms in a simulated hall, when there are very many or when a reading hovers."""

import numpy as np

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
