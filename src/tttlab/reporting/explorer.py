"""One page, with no outside parts, on which to play against a policy and see what it prefers."""

import base64
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.exact.outcomes import opening_forfeit
from tttlab.game.tictactoe import LEGAL, LINES, MINIMAX_VALUES, OPEN_BOARDS, SIDE
from tttlab.reporting.pages import render
from tttlab.training.snapshot import Snapshot

# The page lists the boards itself, in sorted order, which saves 50 kB.
_ORDER = np.argsort(OPEN_BOARDS)
_FREE = LEGAL[_ORDER]
_STEPS = 255


def _packed(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()


@cache
def _game() -> dict[str, object]:
    worth = (MINIMAX_VALUES[_ORDER][_FREE] + 1).astype(np.uint8)
    rules = {"rows": SIDE, "columns": SIDE, "gravity": False, "misere": False}
    return rules | {"lines": LINES, "minimax": _packed(worth)}


def explorer_page(agent: Snapshot, title: str) -> str:
    # A byte holds a chance's root, so that a rare move stays both possible and rare.
    roots = np.sqrt(agent.policy[_ORDER])
    steps = np.maximum(np.rint(roots * _STEPS), roots > 0)
    values = agent.values
    data = _game() | {
        "steps": _STEPS,
        "policy": _packed(steps.astype(np.uint8)),
        "openingForfeit": opening_forfeit(agent.policy),
        "values": None if values is None else _packed(values[_ORDER][_FREE].astype("<f4")),
        "estimated": agent.estimated,
    }
    return render("explorer.html", title=title, game="3×3, 3 in a row wins", data=data)
