import pytest

from coolward.plugins.renames import Identity, earlier_places


@pytest.mark.parametrize(
    ("earlier", "present", "places"),
    [
        ("a:1 b:2", "b:2 c:3 a:1", [1, None, 0]),
        ("a:1 b:2", "x:1 y:2", [0, 1]),
        ("a:1 b:2", "b:1 a:2", [0, 1]),
        ("a:1 b:2", "a:7 b:2", [0, 1]),
        ("a:1", "a:7 x:1", [None, 0]),
        ("a:1 b:1", "b:1 a:1", [1, 0]),
        ("a: b:", "c: b:2", [None, 1]),
    ],
    ids=["added", "renamed", "swapped", "rewired", "its name reused", "one address", "no addresses"],
)
def test_addresses_decide_and_then_names(earlier, present, places):
    sides = ([Identity(*word.split(":")) for word in text.split()] for text in (earlier, present))
    assert earlier_places(*sides) == places
