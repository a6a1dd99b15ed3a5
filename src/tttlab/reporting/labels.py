"""Names for configurations and numbers."""

from collections.abc import Collection, Mapping

from tttlab.exact.ceilings import ceilings
from tttlab.game.tables import OUTCOMES, SEATS, Game

Settings = Mapping[str, str]

OUTCOME_NAMES = {outcome: outcome for outcome in OUTCOMES} | {
    "invalid": "invalid move",
    "opponent_invalid": "opponent's invalid move",
}


def percent(share: float) -> str:
    """Two decimals, but never 0% or 100% for something that is not."""
    if 0 < share < 0.00005:
        return "<0.01%"
    return ">99.99%" if 0.99995 <= share < 1 - 1e-12 else f"{share:.2%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ranges_text(numbers: Collection[int]) -> str:
    """Neighbours are written as a range."""
    firsts = sorted(number for number in numbers if number - 1 not in numbers)
    lasts = sorted(number for number in numbers if number + 1 not in numbers)
    return ", ".join(f"{a}–{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))


def ranks_text(ranks: Collection[int]) -> str:
    return f"{'ranks' if len(ranks) > 1 else 'rank'} {ranges_text(ranks)}"


def short_number(number: float, _position: object = None) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"


def seat_ceilings(game: Game, seat: int) -> list[float]:
    """The most wins against random and, if that is less, the most for one that never loses."""
    most, unbeaten, _ = ceilings(game, seat)
    return [most, unbeaten] if most - unbeaten > 1e-9 else [most]


def ceiling_note(game: Game) -> str:
    """Empty for a game on which the most wins need no risk."""
    return " ".join(
        f"In the {name} seat, a policy that wins more than {percent(limit)} must sometimes lose."
        for seat, name in enumerate(SEATS)
        for limit in seat_ceilings(game, seat)[1:]
    )


def ceiling_text(game: Game, seat: int) -> str:
    most, *unbeaten = map(percent, seat_ceilings(game, seat))
    return f"{most} ({unbeaten[0]} if it never loses)" if unbeaten else most


def joined(settings: Settings) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def brief(settings: Settings) -> str:
    """`joined`, where a key with no prefix is the agent's, and its kind stands alone."""
    pairs = (f"{key.removeprefix('agent.')}={value}" for key, value in settings.items())
    return " ".join(pairs).removeprefix("agent=")
