"""What holds for a file that can be read in several ways."""

from typing import Any

from tttlab.bots.reading import Bot, flags
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tictactoe import RANDOM_POLICY
from tttlab.targets import Target

_POINT = 0.01
Grade = dict[str, Any]


def is_beaten(grade: Grade) -> bool:
    """A random player tries everything, so what never loses to it cannot lose."""
    return bool(grade["loss"] + grade["invalid"] > 0)


def _grade(bot: Bot, seat: int) -> Grade | None:
    if seat not in bot.seats:
        return None
    results = chances(TICTACTOE, bot.agent.policy, RANDOM_POLICY, seat)
    grade = {outcome: results[outcome] for outcome in SEAT_OUTCOMES}
    return grade | {"unbeatable": not is_beaten(grade) and not bot.agent.estimated}


def _differs(one: Grade | None, other: Grade | None) -> bool:
    if one is None or other is None:
        return one is not other
    gap = max(abs(one[outcome] - other[outcome]) for outcome in SEAT_OUTCOMES)
    return gap > _POINT or is_beaten(one) != is_beaten(other)


def alternatives(target: Target, grades: dict[str, Grade | None]) -> list[dict[str, Any]]:
    """The other readings that change a seat's verdict, or its grade by more than a point."""
    others: list[dict[str, Any]] = [
        {"flags": flags(bot.reading), **{name: _grade(bot, at) for at, name in enumerate(SEATS)}}
        for bot in target.alternatives
    ]
    return [each for each in others if any(_differs(each[name], grades[name]) for name in SEATS)]
