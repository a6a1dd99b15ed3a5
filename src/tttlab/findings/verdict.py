"""All that `check` says about a target, as plain data."""

from typing import Any

from tttlab.reporting import diagnosis


def diagnose(target: Any, against: Any = None) -> dict[str, Any]:
    found = diagnosis.diagnose(target.agent, target.seats, target.params, target.side)
    return {**found, "findings": []}
