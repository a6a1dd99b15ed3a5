"""How a report's figures name, colour and count configurations."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tttlab.reporting.colours import COLOURS
from tttlab.reporting.labels import Settings, counted
from tttlab.reporting.ranking import Ranked

Look = dict[str, Any]
UNNAMED: Look = {"color": "#c4c4c4", "lw": 0.6, "zorder": 0.9}
_LINE_HEIGHT = 0.175  # of small text, in inches
_LETTERS_AN_INCH = 14


def wrapped(text: str, width: int, lines: int = 4) -> str:
    return "\n".join(textwrap.wrap(text, width, max_lines=lines, placeholder=" …"))


def brief(settings: Settings) -> str:
    """A key with no prefix is the agent's."""
    pairs = (f"{key.removeprefix('agent.')}={value}" for key, value in settings.items())
    return " ".join(pairs).removeprefix("agent=")


def name(each: Ranked) -> str:
    group = each.group
    label = brief(group.varied) + " (estimated)" * group.estimated if group.varied else group.label
    return f"{each.rank}. {label}"


def seeds_text(ranked: Sequence[Ranked]) -> str:
    counts = sorted({len(each.group.seeds) for each in ranked})
    return f"{counts[0]:,} to " * (len(counts) > 1) + counted(counts[-1], "seed")


def interval_note(ranked: Sequence[Ranked], marks: str) -> str:
    several = [each for each in ranked if len(each.group.seeds) > 1]
    if not several:
        return "One seed each, so there are no intervals."
    rest = " One seed gets none." if len(several) < len(ranked) else ""
    return f"{marks}: 95% interval of the mean over {seeds_text(several)}.{rest}"


def looks(labels: Sequence[str]) -> list[Look]:
    """A line's style for each label, best first. If not all can have their own, the best do."""
    best = labels[: len(COLOURS)]
    # Colours go by name and not by rank, so that they stay the same from report to report.
    places = [sorted(best).index(label) for label in best]
    styles: list[Look] = [{"color": COLOURS[n], "ls": ("-", (0, (6, 1.5)))[n % 2]} for n in places]
    if len(labels) <= 2 * len(COLOURS):
        styles += [{"color": colour, "ls": ":"} for colour in COLOURS]
    return (styles + [UNNAMED] * len(labels))[: len(labels)]


def add_legend(figure: Figure, entries: Sequence[tuple[str, Look]], note: str) -> None:
    """Below the panels, for which the figure grows."""
    width, height = figure.get_size_inches()
    letters = int(width * _LETTERS_AN_INCH)
    longest = max((len(label) for label, _ in entries), default=0)
    columns = 2 if len(entries) > 4 and longest < letters // 2 - 6 else 1
    labels = [wrapped(label, letters // columns - 6) for label, _ in entries]
    note = wrapped(note, letters, 8)
    lines = sum(label.count("\n") + 1 for label in labels) / columns + note.count("\n") + 2
    figure.set_size_inches(width, height + _LINE_HEIGHT * lines)
    figure.legend(
        [Line2D([], [], **look) for _, look in entries],
        labels,
        loc="outside lower left",
        ncols=columns,
        handlelength=3,
        title=note,
        title_fontsize=8.5,
        alignment="left",
    )
