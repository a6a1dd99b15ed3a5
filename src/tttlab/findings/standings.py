"""A tournament in which every target meets every other, in both seats."""

from collections.abc import Sequence

from tttlab.findings.results import Standing
from tttlab.players import Target
from tttlab.reporting.duels import head_to_head


def standings(targets: Sequence[Target]) -> list[Standing]:
    """Each one's mean results, and its rank by wins minus losses. Equals share a rank."""
    table = head_to_head(targets[0].game, [[each.agent.policy] for each in targets])
    wins, losses = (table.sum(axis=axis) / (len(targets) - 1) for axis in (1, 0))
    scores = wins - losses
    return [
        Standing(
            rank=1 + int((scores > win - loss + 1e-9).sum()),
            win=win,
            draw=max(round(1 - win - loss, 12), 0.0),
            loss=loss,
        )
        for win, loss in zip(wins.tolist(), losses.tolist(), strict=True)
    ]
