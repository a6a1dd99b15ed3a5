"""A report's figure of the results against the numeric settings that vary."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tttlab.reporting import style
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.column import WIDTH, caption, interval_note, value_axis, value_range, wrapped
from tttlab.reporting.labels import brief, short_number
from tttlab.reporting.ranking import Ranked
from tttlab.reporting.settings import typed
from tttlab.reporting.style import COLOURS, FADED
from tttlab.reporting.tables import seeds_text

_MOST_PANELS, _MOST_TICKS = 6, 8
_Value = float | str


def _value(each: Ranked, key: str) -> _Value:
    """A number, or else a word such as visits."""
    text = each.group.settings.get(key, "has none")
    return float(text) if type(typed(key, text)) in (int, float) and text != "nan" else text


def _values(ranked: Sequence[Ranked], key: str) -> list[_Value]:
    """In order, and words last."""
    values = {_value(each, key) for each in ranked}
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def _texts(values: Sequence[_Value]) -> list[str]:
    """With as few digits as keep them apart, and keep 0.9995 from reading as 1."""
    numbers = [value for value in values if isinstance(value, float)]
    for digits in range(3, 18):
        rounded = {value: float(f"{value:.{digits}g}") for value in numbers}
        is_true = all(
            near.is_integer() == value.is_integer() or abs(value) > 10
            for value, near in rounded.items()
        )
        if is_true and len({*rounded.values()}) == len(numbers):
            break
    return [
        wrapped(each, 9) if isinstance(each, str) else _number(rounded[each]) for each in values
    ]


def _number(value: float) -> str:
    return short_number(value) if float(f"{value:g}") == value else str(value)


def _series(ranked: Sequence[Ranked], keys: Sequence[str]) -> dict[str, list[Ranked]]:
    """By whatever else tells them apart, best first."""
    series = defaultdict(list)
    for each in ranked:
        others = {key: value for key, value in each.group.telling.items() if key not in keys}
        series[brief(others)].append(each)
    return series


def sensitivity_figure(analysis: Analysis) -> Figure | None:
    """Heat maps for a grid of two settings or more, and otherwise a panel for each setting."""
    ranked, numbers = analysis.ranked, defaultdict(set)
    for each in ranked:
        for key in each.group.telling:
            if isinstance(value := _value(each, key), float):
                numbers[key, each.group.settings["agent"]].add(value)
    keys = sorted({key for (key, _), values in numbers.items() if len(values) > 1})
    if not keys:
        return None
    keys.sort(key=lambda key: -len(_values(ranked, key)))
    maps, sizes = _series(ranked, keys[:2]), [len(_values(ranked, key)) for key in keys[:2]]
    is_full = 2 * len(ranked) > math.prod(sizes) * len(maps)
    if len(keys) > 1 and is_full and len(maps) <= _MOST_PANELS and sizes[1] <= _MOST_TICKS:
        return _heat_maps(analysis, maps, *keys[:2])
    return _dots(analysis, keys)


def _heat_maps(analysis: Analysis, maps: dict[str, list[Ranked]], down: str, across: str) -> Figure:
    ranked, metric = analysis.ranked, analysis.metric
    rows, columns = _values(ranked, down), _values(ranked, across)
    size = WIDTH, (0.2 * len(rows) + 0.25) * len(maps) + 0.3
    figure, panels = style.panels(len(maps), 1, size, sharex=True)
    means = [each.result.value for each in ranked]
    low, high = value_range(min(means), max(means), metric)
    others = dict.fromkeys(
        key for each in ranked for key in each.group.telling if key not in (down, across)
    )

    def place(panel: tuple[str, list[Ranked]]) -> list[int]:
        return [_values(ranked, key).index(_value(panel[1][0], key)) for key in others]

    for axes, (label, members) in zip(panels, sorted(maps.items(), key=place), strict=True):
        grid = np.full((len(rows), len(columns)), np.nan)
        for each in members:
            y, x = rows.index(_value(each, down)), columns.index(_value(each, across))
            share = (each.result.value - low) / (high - low)
            grid[y, x] = goodness = 1 - share if metric.lower_is_better else share
            text = axes.text(x, y, metric.text(each.result.value), ha="center", va="center")
            text.set(color="white" if goodness > 0.6 else "black")
            text.set(weight="normal" if each.worse_than else "bold")
        axes.imshow(grid, "Blues", origin="lower", aspect="auto", vmin=0, vmax=1)
        axes.set_xticks(range(len(columns)), _texts(columns))
        axes.set_yticks(range(len(rows)), _texts(rows))
        axes.set(xlabel=across.removeprefix("agent."), ylabel=down.removeprefix("agent."))
        axes.set_title(wrapped(label, 50), loc="left")
        axes.grid(False)
        axes.label_outer()
    note = f"{metric.heading('Means')} over {seeds_text(ranked)}. Darker is better, and "
    return caption(figure, metric.result_title, [], f"{note}bold is not shown to be worse.")


def _setting_axis(axes: Axes, values: list[_Value], key: str) -> dict[_Value, int]:
    """Each value's place. They are evenly spaced, which suits linear and logarithmic sweeps."""
    numbers = sum(isinstance(value, float) for value in values)
    step = 1 if numbers <= _MOST_TICKS else math.ceil(numbers / 5)
    places = {value: n + (step - 1) * max(n - numbers + 1, 0) for n, value in enumerate(values)}
    ticks = [*values[:numbers:step], *values[numbers:]]
    axes.set_xticks([places[tick] for tick in ticks], _texts(ticks))
    axes.set_xlabel(f"{key.removeprefix('agent.')} (values evenly spaced)")
    return places


def _dots(analysis: Analysis, keys: list[str]) -> Figure:
    """Lines join the dots only where one setting varies, as others would bend them."""
    ranked, series = analysis.ranked, _series(analysis.ranked, keys)
    figure, panels = style.panels(len(keys), 1, (WIDTH, 0.4 + 1.5 * len(keys)))
    legend = {}
    for axes, key in zip(panels, keys, strict=True):
        places = _setting_axis(axes, _values(ranked, key), key)
        for n, (label, members) in enumerate(series.items()):
            colour = COLOURS[n] if n < _MOST_PANELS else FADED
            look: dict[str, Any] = {
                "color": colour,
                "zorder": 3 - n / len(series),
                "clip_on": False,
            }
            points = sorted((places[_value(each, key)], each.result.value) for each in members)
            (line,) = axes.plot(*zip(*points, strict=True), ".-" if len(keys) == 1 else ".", **look)
            for each in members:
                if each.result.interval is not None:
                    axes.vlines(places[_value(each, key)], *each.result.interval, lw=0.6, **look)
            legend[label if n < _MOST_PANELS else "others, which rank lower"] = line
        value_axis(axes, "y", analysis.metric)
    entries = list(legend.items()) if len(series) > 1 else []
    return caption(figure, analysis.metric.result_title, entries, interval_note("Bars", ranked))
