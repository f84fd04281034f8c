from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from coolward.daemon.config.local_time import Rate
from coolward.daemon.config.operator_settings import OperatorSettings, Tariff

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize("typed", ["America/New_York", "america/new york", " AMERICA/NEW_YORK "])
def test_a_zone_in_any_case(typed):
    assert OperatorSettings(time_zone=typed).zone.key == "America/New_York"


@pytest.mark.parametrize("typed", ["EST", "UTC+1", "Etc/GMT+1", "", "../../zone", "W. Europe Standard Time"])
def test_what_is_not_a_place_is_refused(typed):
    with pytest.raises(ValueError, match="a region and a city"):
        OperatorSettings(time_zone=typed)


@pytest.mark.parametrize("typed", ["Berlin", "Europe/Berln", "Germany/Berlin"])
def test_a_city_is_suggested(typed):
    with pytest.raises(ValueError, match="Did you mean Europe/Berlin"):
        OperatorSettings(time_zone=typed)


@pytest.mark.parametrize(
    ("key", "spellings", "value"),
    [
        ("hours", ["07:00-21:30", "7 – 21.30", "7am to 9:30 P.M.", "0700-2130"], (420, 870)),
        ("hours", ["22:00-06:00", "10pm-6am"], (1320, 480)),
        ("hours", ["18:00-24:00", "18:00-00:00", "6pm-12am"], (1080, 360)),
        ("hours", ["00:00-24:00"], (0, 1440)),
        ("days", ["mon-fri", "Monday to Friday", "weekdays", ["Mo", "tue-thurs", "Fri."]], (0, 1, 2, 3, 4)),
        ("days", ["sat-mon", "Weekend; mon"], (0, 5, 6)),
        ("months", ["nov-feb", "11-2", [1, 2, 11, 12], "January, Feb, Nov-Dec"], (0, 1, 10, 11)),
    ],
)
def test_a_rate_as_people_type_it(key, spellings, value):
    assert {getattr(Rate(price_per_kwh=1, **{key: typed}), key) for typed in spellings} == {value}


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        ("hours", ["7-9pm", "07:00", 7, "25:00-26:00", "7:75-9:00", "8-8", "13pm-2pm", None, ["7-9", "17-19"]]),
        ("days", ["1-5", "t", "mon-wed-fri", "", "Di", []]),
        ("months", ["ju", 0, "13", "ma", "weekend"]),
    ],
)
def test_an_unclear_rate_is_refused_with_an_example(key, spellings):
    for typed in spellings:
        with pytest.raises(ValueError, match="such as"):
            Rate(price_per_kwh=1, **{key: typed})


def test_the_first_rate_that_fits_the_sites_clock_gives_the_price():
    rates = [
        {"price_per_kwh": 4, "hours": "17:00-19:00", "months": "dec-feb"},
        {"price_per_kwh": 3, "hours": "07:00-21:00", "days": "mon-fri"},
        {"price_per_kwh": 1, "hours": "22:00-06:00", "days": "fri"},
    ]
    expected = {
        "2027-01-15 06:59": 2,  # a Friday
        "2027-01-15 07:00": 3,
        "2027-01-15 17:00": 4,
        "2027-01-15 21:00": 2,
        "2027-01-16 05:59": 1,
        "2027-01-15 05:59": 2,
        "2027-01-16 12:00": 2,
        "2027-07-15 07:00": 3,  # in summer time
        "2027-07-15 17:00": 3,
        "2027-07-15 21:00": 2,
    }
    at = np.array([datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp() for text in expected])
    assert Tariff(price_per_kwh=2, time_of_use=rates).prices(at, BERLIN).tolist() == list(expected.values())


def test_rates_need_a_price_for_the_other_hours():
    with pytest.raises(ValueError, match="other hours"):
        Tariff(time_of_use=[{"price_per_kwh": 1}])
