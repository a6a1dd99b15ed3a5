"""One page, with no outside parts, on which to play against a policy and see what it prefers.

The page holds the game's tables, and so knows no rule of its own.
"""

import base64
import gzip
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.exact.mistakes import losing_turn
from tttlab.exact.outcomes import opening_forfeit
from tttlab.exact.search import likeliest_refutation
from tttlab.game.rules import Rules
from tttlab.game.tables import ALL, Game, tables_of
from tttlab.reporting.pages import render
from tttlab.training.sizes import is_large
from tttlab.training.snapshot import Snapshot

_STEPS = 255
_MOST_BYTES = 3_750_000  # for the agent, and again for the game. Base 64 makes 5 MB of each


@cache
def has_page(game: Game) -> bool:
    """Whether the page is small enough. Each move takes a byte, and a legal one five more."""
    if is_large(game) or (1 + 5 * game.masks).sum() > _MOST_BYTES:
        return False
    return sum(map(len, _tables(game).values())) * 3 / 4 <= _MOST_BYTES


def _packed(content: NDArray[Any] | bytes) -> str:
    data = content if isinstance(content, bytes) else content.tobytes()
    return base64.b64encode(gzip.compress(data, 1, mtime=0)).decode()


@cache
def _tables(game: Game) -> dict[str, str]:
    tables = tables_of(game)
    texts = game.texts(ALL) if isinstance(game, Rules) else map(game.shown, range(tables.forfeit))
    # By move, the steps from one successor to the next are small, and so compress well.
    following = tables.successor[:, :-1].T[game.masks.T].astype("<i4")
    return {
        "texts": _packed("\0".join(texts).encode(errors="replace")),
        "legal": _packed(game.masks.T),
        "successorSteps": _packed(np.diff(following, prepend=np.int32(0))),
        "mover": _packed(tables.mover),
        "worth": _packed(tables.worth),
    }


def _refutation(agent: Snapshot, seat: int) -> dict[str, Any] | None:
    if (found := likeliest_refutation(agent.game, agent.policy, seat)) is None:
        return None
    return {"moves": found[0], "chance": found[1], "slip": losing_turn(agent.game, found[0], seat)}


def explorer_page(agent: Snapshot, title: str) -> str:
    game, values = agent.game, agent.values
    # A byte holds a chance's root, so that a rare move stays both possible and rare.
    roots = np.sqrt(agent.policy)
    steps = np.maximum(np.rint(roots * _STEPS), roots > 0).astype(np.uint8)
    packed = _tables(game) | {"policy": _packed(steps)}
    if values is not None:
        packed["values"] = _packed(values.T[game.masks.T].astype("<f4"))
    data = {
        "packed": packed,
        "marks": asdict(game) | {"lines": game.lines} if isinstance(game, Rules) else None,
        "names": game.move_names,
        "steps": _STEPS,
        "openingForfeit": opening_forfeit(agent.policy),
        "estimated": agent.estimated,
        "refutations": [_refutation(agent, seat) for seat in (0, 1)],
    }
    return render("explorer.html", title=title, game=game.description, data=data)
