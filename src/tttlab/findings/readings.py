"""What holds for a file that can be read in several ways."""

from typing import Any

from tttlab.bots.reading import Bot, flags
from tttlab.exact.outcomes import SEAT_OUTCOMES
from tttlab.findings.seats import results
from tttlab.game.rules import SEATS
from tttlab.targets import Target

_POINT = 0.01
Grade = dict[str, Any]


def falls_short(grade: Grade) -> bool:
    """Whether it can be held below its seat's value. What random never achieves, nobody can."""
    value, lost = grade.get("value", 0), grade["loss"] + grade["invalid"]
    return bool(value >= 0 and lost + value * grade["draw"] > 0)


def _grade(bot: Bot, seat: int) -> Grade | None:
    if seat not in bot.seats:
        return None
    grade = results(bot.agent, None, seat)
    return grade | {"unbeatable": not falls_short(grade) and not bot.agent.estimated}


def _differs(one: Grade | None, other: Grade | None) -> bool:
    if one is None or other is None:
        return one is not other
    gap = max(abs(one[outcome] - other[outcome]) for outcome in SEAT_OUTCOMES)
    return gap > _POINT or falls_short(one) != falls_short(other)


def alternatives(target: Target, grades: dict[str, Grade | None]) -> list[dict[str, Any]]:
    """The other readings that change a seat's verdict, or its grade by more than a point."""
    others: list[dict[str, Any]] = [
        {"flags": flags(bot.reading), **{name: _grade(bot, at) for at, name in enumerate(SEATS)}}
        for bot in target.alternatives
    ]
    return [each for each in others if any(_differs(each[name], grades[name]) for name in SEATS)]
