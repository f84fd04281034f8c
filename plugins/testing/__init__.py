"""Conformance suites for plugins: pytest classes to inherit from. See docs/develop/plugins.md."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.command", f"{__name__}.drivers", f"{__name__}.policies")

from coolward.plugins.testing.drivers import DriverConformance, Rig, WritableRig, WritingDriverConformance  # noqa: E402
from coolward.plugins.testing.policies import PolicyConformance  # noqa: E402

__all__ = ["DriverConformance", "PolicyConformance", "Rig", "WritableRig", "WritingDriverConformance"]
