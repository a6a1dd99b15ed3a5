"""One page, with no outside parts, on which to play against a policy and see what it prefers."""

import base64
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.exact.outcomes import opening_forfeit
from tttlab.game.rules import Rules
from tttlab.game.solver import minimax_values
from tttlab.game.tables import Integers, legal, tables_of
from tttlab.reporting.pages import render
from tttlab.training.sizes import is_large
from tttlab.training.snapshot import Snapshot

_STEPS = 255
_MOST_BYTES = 5_000_000 * 3 / 4  # which base 64 makes 5 MB


@cache
def has_page(game: Rules) -> bool:
    """Whether the page is small enough. Each move takes a byte, and a legal one five more."""
    return not is_large(game) and bool((1 + 5 * legal(game)).sum() <= _MOST_BYTES)


def _packed(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()


@cache
def _layout(game: Rules) -> tuple[Integers, NDArray[np.bool_], str]:
    """The positions as the page lists them itself, in sorted order, and their moves' worth."""
    tables = tables_of(game)
    order = tables.keys[: tables.open].argsort()
    moves = legal(game, order)
    return order, moves, _packed((minimax_values(game, order)[moves] + 1).astype(np.uint8))


def explorer_page(agent: Snapshot, title: str) -> str:
    order, moves, minimax = _layout(agent.game)
    # A byte holds a chance's root, so that a rare move stays both possible and rare.
    roots = np.sqrt(agent.policy[order])
    steps = np.maximum(np.rint(roots * _STEPS), roots > 0)
    values = agent.values
    data = asdict(agent.game) | {
        "lines": agent.game.lines,
        "minimax": minimax,
        "steps": _STEPS,
        "policy": _packed(steps.astype(np.uint8)),
        "openingForfeit": opening_forfeit(agent.policy),
        "values": None if values is None else _packed(values[order][moves].astype("<f4")),
        "estimated": agent.estimated,
    }
    return render("explorer.html", title=title, game=agent.game.description, data=data)
