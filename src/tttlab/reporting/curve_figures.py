"""A report's figures over the course of training."""

import math
import textwrap

from matplotlib.figure import Figure

from tttlab.game.rules import SEATS
from tttlab.game.tables import OUTCOMES
from tttlab.reporting import style
from tttlab.reporting.labels import second_seat_note
from tttlab.reporting.ranking import Ranked
from tttlab.reporting.statistics import interval_of_mean

MOST_SHOWN = 60
_MOST_GREY_LINES = 300
EXACT_WINS = [f"exact/{seat}/win" for seat in SEATS]
_DASHES = ("-", "--", "-.")


def wrapped(text: str, width: int, lines: int = 3) -> str:
    return "\n".join(textwrap.wrap(text, width, max_lines=lines, placeholder=" …"))


def seeds_text(ranked: list[Ranked]) -> str:
    counts = sorted({len(each.group.seeds) for each in ranked})
    if counts == [1]:
        return "1 seed"
    return f"{counts[0]:,} seeds" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,} seeds"


def interval_note(ranked: list[Ranked], marks: str) -> str:
    several = [each for each in ranked if len(each.group.seeds) > 1]
    if not several:
        return "One seed each, so there are no intervals."
    rest = " One seed gets none." if len(several) < len(ranked) else ""
    return f"{marks}: 95% bootstrap interval of the mean over {seeds_text(several)}.{rest}"


def _first_shown(ranked: list[Ranked]) -> float:
    """The first few games are all noise, and on a log scale they would take half of the width."""
    first = min(int(each.group.episodes[0]) for each in ranked)
    shortest = min(int(each.group.episodes[-1]) for each in ranked)
    return max(0.9 * first, min(100, shortest / 100))


def _title(metric: str, ranked: list[Ranked]) -> str:
    if metric in EXACT_WINS:
        return f"Exact wins against random, {SEATS[EXACT_WINS.index(metric)]} seat"
    if metric != "win_rate":
        return metric
    windows = "/".join(sorted({f"{int(each.group.settings['window']):,}" for each in ranked}))
    return f"Wins in the last {windows} training games, exploration included"


def learning_curves(ranked: list[Ranked], metrics: list[str]) -> Figure:
    """A panel per metric. The best configurations get colours, and the rest are grey."""
    # Colours go by name and not by rank, so that they stay the same from report to report.
    coloured = sorted(ranked[: len(style.COLOURS)], key=lambda each: each.group.label)
    rest = ranked[len(style.COLOURS) :]
    grey = rest[:: math.ceil(len(rest) / _MOST_GREY_LINES) or 1]
    labels = [wrapped(each.group.label, 45 + 40 * len(metrics)) for each in coloured]
    labels += [f"{len(grey):,} of the {len(rest):,} that rank lower"] * bool(rest)
    height = 3.9 + 0.19 * sum(label.count("\n") + 1 for label in labels)
    figure, panels = style.panels(1, len(metrics), (3.5 + 3.25 * len(metrics), height), sharey=True)

    for axes, metric in zip(panels, metrics, strict=True):
        for n, each in enumerate(coloured):
            values = each.group.curves[metric]
            mean, band = values.mean(axis=0), interval_of_mean(values)
            dashes = _DASHES[n % len(_DASHES)]
            style.draw_curve(axes, each.group.episodes, mean, band, style.COLOURS[n], ls=dashes)
        for each in grey:
            mean = each.group.curves[metric].mean(axis=0)
            axes.plot(each.group.episodes, mean, color="#c8c8c8", lw=0.6, zorder=0.9)
        if metric in EXACT_WINS:
            style.draw_ceilings(axes, EXACT_WINS.index(metric))
            axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2)
        style.episode_axis(axes)
        axes.set_xlim(left=_first_shown(ranked))
        axes.set_title(_title(metric, ranked), pad=22 if metric in EXACT_WINS else None)
    wins = metrics[0] in ("win_rate", *EXACT_WINS)
    style.share_axis(panels[0], "win rate" if wins else "", whole=wins)

    note = interval_note(coloured, "Bands")
    if EXACT_WINS[1] in metrics:
        note += f"\n{second_seat_note()}"
    handles = panels[0].lines[: len(labels)]
    figure.legend(handles, labels, loc="outside lower left", title=note, alignment="left")
    return figure


def outcome_shares(ranked: list[Ranked]) -> Figure:
    """A small panel for each configuration."""
    shown = ranked[:MOST_SHOWN]
    columns = min(len(shown), 5 if len(shown) > 16 else 4 if len(shown) != 9 else 3)
    rows = math.ceil(len(shown) / columns)
    figure, panels = style.panels(
        rows, columns, (max(2.6 * columns, 7), 2.2 * rows + 1.3), sharey=True
    )
    for axes in panels[len(shown) :]:
        axes.remove()
    for n, (axes, each) in enumerate(zip(panels, shown, strict=False)):
        shares = [each.group.curves[f"{outcome}_rate"].mean(axis=0) for outcome in OUTCOMES]
        colours = list(style.OUTCOME_COLOURS.values())
        x = each.group.episodes.tolist()
        if len(x) == 1:  # an area needs two edges
            x, shares = [x[0] * 0.9, x[0]], [share.repeat(2) for share in shares]
        areas = axes.stackplot(x, shares, colors=colours, lw=0)
        axes.set_title(
            wrapped(f"{each.rank}. {each.group.label}", 36 if columns > 2 else 48, 4), fontsize=8
        )
        style.episode_axis(axes)
        style.share_axis(axes, "" if n % columns else "share of games")
        axes.set(xlim=(max(x[0], _first_shown([each])), x[-1]), ylim=(0, 1))
        if n < len(shown) - columns:
            axes.set_xlabel("")
    part = f" The best {len(shown)} of {len(ranked):,}." if len(shown) < len(ranked) else ""
    figure.suptitle(
        f"How training games ended, in the trailing window. Means over {seeds_text(shown)}.{part}",
        fontsize=10,
    )
    names = [style.OUTCOME_NAMES.get(outcome, outcome) for outcome in OUTCOMES]
    figure.legend(areas, names, loc="outside lower center", ncols=len(names))
    return figure
