"""Whether the order of the configurations holds from game to game."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from tttlab.reporting.analysis import Analysis
from tttlab.reporting.ranking import Ranked
from tttlab.reporting.settings import varied_keys
from tttlab.reporting.tables import Table, mean_cell


def across_games(analyses: Sequence[Analysis]) -> list[tuple[str, list[Ranked | None]]]:
    """Each configuration's label and its place on each game, in the order of the first game."""
    games = [{each.group.identity: each for each in analysis.ranked} for analysis in analyses]
    labels: dict[str, str] = {}
    for game in games:
        for identity, each in game.items():
            labels.setdefault(identity, each.group.label)
    return [(label, [game.get(identity) for game in games]) for identity, label in labels.items()]


def _conclusion(analyses: Sequence[Analysis]) -> str:
    """A reversal counts only if each of its two gaps is beyond noise."""
    compared = is_reordered = is_tied = False
    for (one, ones), (other, others) in permutations(across_games(analyses), 2):
        pairs = [(a, b) for a, b in zip(ones, others, strict=True) if a and b]
        ahead = [a.group.game for a, b in pairs if a.rank in b.worse_than]
        behind = [a.group.game for a, b in pairs if b.rank in a.worse_than]
        if ahead and behind:
            return (
                f"The order does not hold: {one} is better than {other} on {ahead[0]}, and worse "
                f"on {behind[0]}."
            )
        compared |= len(pairs) > 1
        gaps = {np.sign(round(a.result.value - b.result.value, 12)) for a, b in pairs}
        is_reordered, is_tied = is_reordered or gaps >= {-1, 1}, is_tied or 0 in gaps
    if not compared:
        return "No two games share two configurations, so there is no order to compare."
    if is_reordered:
        return "The order changes, but no pair is shown to swap places: more seeds may tell."
    if is_tied:
        return "No pair swaps places, but some tie, and so have no order."
    return "The order is the same on every game. The verdicts say which gaps are beyond noise."


def overview_table(analyses: Sequence[Analysis]) -> Table:
    metric, rows = analyses[0].metric, across_games(analyses)
    columns = {
        analysis.game.name: [
            [f"{each.rank}: {mean_cell(each.result, metric)[0]}", each.verdict] if each else ["–"]
            for each in (places[n] for _, places in rows)
        ]
        for n, analysis in enumerate(analyses)
    }
    mean = metric.heading("mean")
    notes = [
        _conclusion(analyses),
        f"A cell holds the rank in its game, the {mean} and the verdict.",
    ]
    alike = [[each.group.settings for each in places if each] for _, places in rows]
    if hidden := sorted({key for settings in alike for key in varied_keys(settings)}):
        notes.append(f"From game to game, {', '.join(hidden)} also changes.")
    return Table(f"{metric.result_title}, on each game", [name for name, _ in rows], columns, notes)
