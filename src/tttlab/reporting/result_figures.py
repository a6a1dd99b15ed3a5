"""A report's figures of final results."""

import math
from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from tttlab.reporting import style
from tttlab.reporting.curve_figures import MOST_SHOWN, interval_note, seeds_text, wrapped
from tttlab.reporting.labels import joined
from tttlab.reporting.ranking import Ranked

_MOST_HEAT_MAPS = 6
_MOST_TICKS = 12


def ranking_figure(ranked: list[Ranked], title: str) -> Figure:
    shown = ranked[:MOST_SHOWN]
    labels = [wrapped(f"{each.rank}. {each.group.label}", 70, 2) for each in shown]
    row_height = 0.34 if any("\n" in label for label in labels) else 0.22
    figure, (axes,) = style.panels(1, 1, (9, 1.4 + row_height * len(shown)))
    for row, each in enumerate(shown):
        colour = style.COLOURS[1 if each.verdict == "worse" else 0]
        if each.interval is not None:
            axes.plot(each.interval, [row, row], color=colour)
        axes.plot(each.mean, row, "x" if each.verdict == "worse" else "o", color=colour, ms=5)
    axes.set_yticks(range(len(shown)), labels, fontsize=8)
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"final {title}")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    crosses = " Crosses: worse than the best beyond noise." * any(
        each.verdict == "worse" for each in shown
    )
    part = f" The best {len(shown)} of {len(ranked):,}." if len(shown) < len(ranked) else ""
    figure.supxlabel(interval_note(shown, "Bars") + crosses + part, fontsize=8.5)
    return figure


def _number(each: Ranked, key: str) -> float | None:
    try:
        number = float(each.group.varied.get(key, ""))
    except ValueError:
        return None
    return number if math.isfinite(number) and not key.endswith((".code", ".load")) else None


def _split(ranked: list[Ranked], keys: list[str]) -> dict[str, list[Ranked]]:
    """Those with a number for all `keys`, by whatever else tells them apart."""
    series = defaultdict(list)
    for each in ranked:
        if all(_number(each, key) is not None for key in keys):
            others = {key: value for key, value in each.group.varied.items() if key not in keys}
            series[joined(others)].append(each)
    return dict(sorted(series.items()))


def sensitivity_figure(ranked: list[Ranked], title: str) -> Figure | None:
    """A curve if one numeric setting varies, a heat map if two do, and otherwise nothing."""
    varied = sorted({key for each in ranked for key in each.group.varied})
    keys = [key for key in varied if len({_number(each, key) for each in ranked} - {None}) > 1]
    series = _split(ranked, keys)
    if len(keys) == 1:
        return _curves(
            dict(list(series.items())[: len(style.COLOURS)]), len(series), keys[0], title
        )
    if len(keys) == 2 and series:
        return _heat_maps(dict(list(series.items())[:_MOST_HEAT_MAPS]), len(series), keys, title)
    return None


def _part_note(shown: int, total: int) -> str:
    return f" {shown} of {total} variants; narrow with --filter." if shown < total else ""


def _curves(series: dict[str, list[Ranked]], total: int, key: str, title: str) -> Figure:
    figure, (axes,) = style.panels(1, 1, (7, 4.2))
    everyone = [each for members in series.values() for each in members]
    for (name, members), colour in zip(series.items(), style.COLOURS, strict=False):
        members.sort(key=lambda each: float(each.group.varied[key]))
        x = [float(each.group.varied[key]) for each in members]
        means = [each.mean for each in members]
        style.draw_curve(axes, x, means, None, colour, wrapped(name, 60) or None, marker="o")
        for place, each in zip(x, members, strict=True):
            if each.interval is not None:
                axes.plot([place, place], each.interval, color=colour, marker="_")
    values = sorted({float(each.group.varied[key]) for each in everyone})
    log = values[0] > 0 and values[-1] / values[0] >= 20
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(style.short_number)
    if log and len(values) <= _MOST_TICKS:
        axes.set_xticks(values)
    axes.set(xlabel=key + " (log scale)" * log, title=f"Final {title}")
    style.share_axis(axes, whole=False)
    if any(series):
        axes.legend()
    figure.supxlabel(interval_note(everyone, "Bars") + _part_note(len(series), total), fontsize=8.5)
    return figure


def _heat_maps(series: dict[str, list[Ranked]], total: int, keys: list[str], title: str) -> Figure:
    everyone = [each for members in series.values() for each in members]
    down, across = (
        sorted({each.group.varied[key] for each in everyone}, key=float) for key in keys
    )
    columns = min(len(series), 2)
    rows = math.ceil(len(series) / columns)
    figure, panels = style.panels(rows, columns, (6 * columns + 1, 4.2 * rows + 0.5))
    low, high = min(each.mean for each in everyone), max(each.mean for each in everyone)
    for axes in panels[len(series) :]:
        axes.remove()
    for axes, (name, members) in zip(panels, series.items(), strict=False):
        grid = np.full((len(down), len(across)), np.nan)
        for each in members:
            row, column = (
                down.index(each.group.varied[keys[0]]),
                across.index(each.group.varied[keys[1]]),
            )
            grid[row, column] = each.mean
            if max(grid.shape) <= _MOST_TICKS:
                ink = "black" if each.mean > (low + high) / 2 else "white"
                axes.text(
                    column, row, f"{100 * each.mean:.1f}", ha="center", va="center", color=ink
                )
        image = axes.imshow(
            grid,
            cmap="cividis",
            origin="lower",
            aspect="auto",
            vmin=low,
            vmax=max(high, low + 1e-4),
        )
        for axis, ticks in ((axes.xaxis, across), (axes.yaxis, down)):
            stride = math.ceil(len(ticks) / _MOST_TICKS)
            axis.set_ticks(
                range(0, len(ticks), stride), [f"{float(tick):g}" for tick in ticks[::stride]]
            )
        axes.set(xlabel=keys[1], ylabel=keys[0], title=wrapped(name, 60))
        axes.grid(False)
    figure.colorbar(image, ax=panels[: len(series)], format=PercentFormatter(1))
    figure.suptitle(f"Final {title}", fontsize=10)
    figure.supxlabel(
        f"Means over {seeds_text(everyone)}, in percent.{_part_note(len(series), total)}",
        fontsize=8.5,
    )
    return figure
