"""A report's figure of every configuration's final result against each numeric setting."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from tttlab.reporting import style
from tttlab.reporting.captions import (
    UNNAMED,
    Look,
    add_legend,
    brief,
    interval_note,
    looks,
    seeds_text,
    wrapped,
)
from tttlab.reporting.labels import short_number
from tttlab.reporting.ranking import Ranked, metric_title
from tttlab.reporting.settings import typed
from tttlab.tracking.identity import lower_is_better

_MOST_HEAT_MAPS = 6
_MOST_TICKS = 12
_NO_SUCH_SETTING = "has none"


def _value(each: Ranked, key: str) -> float | str:
    """A number, or else a word such as visits."""
    text = each.group.settings.get(key, _NO_SUCH_SETTING)
    value = typed(key, text)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(text) if is_number and math.isfinite(float(text)) else text


def _values(ranked: Sequence[Ranked], key: str) -> tuple[list[float], list[str]]:
    values = {_value(each, key) for each in ranked}
    numbers = {value for value in values if isinstance(value, float)}
    return sorted(numbers), sorted(map(str, values - numbers))


def _ticks(ranked: Sequence[Ranked], key: str) -> list[float | str]:
    numbers, words = _values(ranked, key)
    return [*numbers, *words]


def _swept_keys(ranked: list[Ranked]) -> list[str]:
    """The settings for which one kind of agent has several numbers."""
    numbers = defaultdict(set)
    for each in ranked:
        for key in each.group.varied:
            if isinstance(value := _value(each, key), float):
                numbers[key, each.group.settings["agent"]].add(value)
    return sorted({key for (key, _), values in numbers.items() if len(values) > 1})


def _series(ranked: list[Ranked], keys: Sequence[str]) -> dict[str, list[Ranked]]:
    """By whatever else tells them apart, best first."""
    series = defaultdict(list)
    for each in ranked:
        others = {key: value for key, value in each.group.varied.items() if key not in keys}
        series[brief(others)].append(each)
    return series


def sensitivity_figure(ranked: list[Ranked], metric: str) -> Figure | None:
    """Heat maps for a grid of two numeric settings, and otherwise a panel for each."""
    if not (keys := _swept_keys(ranked)):
        return None
    series = _series(ranked, keys)
    sizes = [len(_ticks(ranked, key)) for key in keys]
    is_grid = max(sizes) <= _MOST_TICKS and 2 * len(ranked) > math.prod(sizes) * len(series)
    if len(keys) == 2 and is_grid and len(series) <= _MOST_HEAT_MAPS:
        figure = _heat_maps(ranked, series, keys, lower_is_better(metric))
    else:
        figure = _curves(ranked, series, keys)
    figure.suptitle(f"Final {metric_title(metric)}", fontsize=10)
    return figure


def _curves(ranked: list[Ranked], series: dict[str, list[Ranked]], keys: list[str]) -> Figure:
    styles = dict(zip(series, looks(list(series)), strict=True))
    look_of = {each.rank: styles[label] for label, members in series.items() for each in members}
    figure = Figure(figsize=(8, 0.6 + 3.4 * len(keys)), layout="constrained")
    places = figure.add_gridspec(len(keys))
    for row, key in enumerate(keys):
        numbers, words = _values(ranked, key)
        # Words have no place among numbers, so they get a panel beside them.
        ratios = [7, min(len(words), 5)] if words else [1]
        grid = places[row].subgridspec(1, len(ratios), width_ratios=ratios)
        by_number, *by_word = grid.subplots(sharey=True, squeeze=False).flat
        for members in _series(ranked, [key]).values():
            look = look_of[members[0].rank]
            values = [(_value(each, key), each) for each in members]
            _draw(by_number, [(x, each) for x, each in values if isinstance(x, float)], look)
            for word, each in values:
                if isinstance(word, str):
                    aside = (list(styles.values()).index(look) + 0.5) / len(styles) - 0.5
                    _draw(by_word[0], [(words.index(word) + 0.6 * aside, each)], look)
        _number_axis(by_number, numbers, key)
        style.share_axis(by_number, whole=False)
        for axes in by_word:
            axes.set_xticks(range(len(words)), [wrapped(word, 12) for word in words])
            axes.set_xlim(-0.5, len(words) - 0.5)

    entries = [(label, look) for label, look in styles.items() if label and look is not UNNAMED]
    if unnamed := sum(look is UNNAMED for look in styles.values()):
        entries.append((f"the {unnamed:,} others, which rank lower", UNNAMED))
    lines = " A line joins configurations that differ in nothing else." * (len(keys) > 1)
    add_legend(figure, entries, interval_note(ranked, "Bars") + lines)
    return figure


def _draw(axes: Axes, points: list[tuple[float, Ranked]], look: Look) -> None:
    points.sort(key=lambda point: point[0])
    axes.plot([x for x, _ in points], [each.final.value for _, each in points], marker=".", **look)
    for x, each in points:
        if each.final.interval is not None:
            axes.plot([x, x], each.final.interval, color=look["color"], lw=0.8, alpha=0.6)


def _number_axis(axes: Axes, numbers: list[float], key: str) -> None:
    log = numbers[0] > 0 and numbers[-1] / numbers[0] >= 10
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(short_number)
    gaps = np.diff(np.log(numbers) if log else numbers)
    if gaps.min() > gaps.sum() / (1.5 * _MOST_TICKS):
        axes.set_xticks(numbers)
    axes.set_xlabel(key + " (log scale)" * log)


def _decimals(means: list[float]) -> int:
    """Enough to tell the cells apart, as far as they have room."""
    for decimals in (2, 3):
        if len({round(100 * mean, decimals) for mean in means}) == len(set(means)):
            break
    return decimals


def _heat_maps(
    ranked: list[Ranked], series: dict[str, list[Ranked]], keys: list[str], lower_is_better: bool
) -> Figure:
    down, across = (_ticks(ranked, key) for key in keys)
    columns = min(len(series), 2)
    rows = math.ceil(len(series) / columns)
    size = max(0.62 * len(across) + 1, 4.2) * columns + 1.8, (0.4 * len(down) + 1.3) * rows + 0.7
    figure, panels = style.panels(rows, columns, size)
    means = [each.final.value for each in ranked]
    low, high, decimals = min(means), max(*means, min(means) + 1e-4), _decimals(means)
    colours = "cividis_r" if lower_is_better else "cividis"
    for axes in panels[len(series) :]:
        axes.remove()
    for axes, (label, members) in zip(panels, sorted(series.items()), strict=False):
        grid = np.full((len(down), len(across)), np.nan)
        for each in members:
            row, column = down.index(_value(each, keys[0])), across.index(_value(each, keys[1]))
            mean = grid[row, column] = each.final.value
            axes.text(
                column,
                row,
                f"{100 * mean:.{decimals}f}",
                ha="center",
                va="center",
                color="black" if (mean > (low + high) / 2) != lower_is_better else "white",
            )
        image = axes.imshow(grid, colours, origin="lower", aspect="auto", vmin=low, vmax=high)
        for axis, ticks in ((axes.xaxis, across), (axes.yaxis, down)):
            texts = [tick if isinstance(tick, str) else short_number(tick) for tick in ticks]
            axis.set_ticks(range(len(ticks)), texts)
        axes.set(xlabel=keys[1], ylabel=keys[0], title=wrapped(label, 50))
        axes.grid(False)
    figure.colorbar(image, ax=panels[: len(series)], format=PercentFormatter(1))
    note = f"Means over {seeds_text(ranked)}, in percent. The ranking has their intervals."
    add_legend(figure, [], note)
    return figure
