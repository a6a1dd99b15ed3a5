"""One page, with no outside parts, on which to play against a policy and see what it prefers."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.exact.search import losing_line
from tttlab.game.rules import LINES, SEATS, SIDE
from tttlab.game.solver import minimax_values
from tttlab.game.tables import LEGAL, OPEN_BOARDS
from tttlab.reporting.pages import render
from tttlab.training.snapshot import Snapshot

_STEPS = 200


def _packed(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()


def explorer_page(agent: Snapshot, title: str) -> str:
    # The page lists the boards itself, in sorted order, which saves 50 kB.
    order = np.argsort(OPEN_BOARDS)
    policy, free = agent.policy[order], LEGAL[order]
    steps = np.where(policy > 0, np.maximum(np.rint(policy * _STEPS), 1), 0)
    data = {
        "side": SIDE,
        "lines": LINES,
        "steps": _STEPS,
        "policy": _packed(steps.astype(np.uint8)),
        "minimax": "".join(map(str, (minimax_values()[order][free] + 1).astype(int).tolist())),
        "values": None
        if agent.values is None
        else _packed(agent.values[order][free].astype("<f4")),
        "losingLines": [losing_line(agent.policy, seat) for seat in range(len(SEATS))],
        "estimated": agent.estimated,
    }
    return render("explorer.html", title=title, estimated=agent.estimated, data=data)
