from pathlib import Path

from support.operator import promtool


def test_the_rules_fire_when_they_should():
    promtool("test", "rules", str(Path(__file__).with_name("alerts_cases.yaml")))
