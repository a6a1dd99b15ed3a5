"""Quick charts of shares over episodes, in Pillow.

Every run stores one. Importing matplotlib and drawing with it takes longer than most runs train.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tttlab.game.tables import Floats, Integers
from tttlab.reporting.colours import GRID
from tttlab.reporting.labels import short_number

_PANEL = 395, 315  # all sizes are in pixels
_LEFT, _TOP, _GAP, _HEIGHT = 78, 76, 26, 550
_FINE = 2  # Pillow does not smooth lines, so they are drawn this much larger and then shrunk
_SHARES = np.linspace(0, 1, 6)
_MOST_DOTS = 14
_BAND_OPACITY = "33"
_DASHES = (6, 1)


@dataclass(frozen=True)
class Curve:
    label: str
    colour: str
    shares: Floats  # NaN where nothing was measured
    band: Floats | None = None  # the lower and the upper edge


@dataclass(frozen=True)
class Panel:
    title: str
    curves: Sequence[Curve]
    levels: Mapping[str, float]  # by label: one or two dashed lines across it


def sketch(title: str, episodes: Integers, panels: Sequence[Panel], note: str) -> Image.Image:
    """Panels side by side, each with a logarithmic axis of episodes and a legend."""
    width = _LEFT + len(panels) * (_PANEL[0] + _GAP)
    image = Image.new("RGB", (width, _HEIGHT), "white")
    places, ticks = _episode_axis(episodes)
    bottom = _TOP + _PANEL[1]
    for n, panel in enumerate(panels):
        left = _LEFT + n * (_PANEL[0] + _GAP)
        middle = left + _PANEL[0] / 2
        image.paste(_plot(panel, places, list(ticks.values())), (left, _TOP))
        _write(image, _text(panel.title, 14), middle, _TOP - 16)
        for tick, place in ticks.items():
            _write(image, _text(short_number(tick)), left + place, bottom + 14)
        _write(image, _text("episodes played (log scale)"), middle, bottom + 34)
        _legend(image, panel, left, bottom + 64)
    for share in _SHARES:
        _write(image, _text(f"{share:.0%}"), _LEFT - 7, _TOP + _heights(share), align=1)
    _write(image, _text("share of games").rotate(90, expand=True), 18, (_TOP + bottom) / 2)
    while _font(18).getlength(title) > width - _GAP:
        title = title[: len(title) * 19 // 20] + "…"
    _write(image, _text(title, 18), width / 2, 22)
    for line, sentences in enumerate(note.splitlines()):
        _write(image, _text(sentences), width / 2, _HEIGHT - 34 + 19 * line)
    return image


def _episode_axis(episodes: Integers) -> tuple[Floats, dict[float, float]]:
    """Where each episode lies in a panel, and where each tick."""
    zero = episodes[episodes > 0].min(initial=max(episodes[-1], 1)) / 3  # a logarithm has no 0
    powers = np.log10(np.maximum(episodes, zero))
    margin = 0.05 * np.ptp(powers) or 0.5
    low, high = powers[0] - margin, powers[-1] + margin
    digits = (1,) if high - low > 2.5 else (1, 2, 5)
    rounded = [digit * 10.0**power for power in range(math.ceil(high)) for digit in digits]
    ticks = [tick for tick in rounded if max(10**low, 2 * zero) <= tick <= 10**high]
    if len(ticks) < 2:
        ticks = [episodes[0], episodes[-1]]
    elif episodes[0] == 0:
        ticks.append(0)

    def places(values: Integers | list[float]) -> Floats:
        return np.asarray((np.log10(np.maximum(values, zero)) - low) / (high - low) * _PANEL[0])

    return places(episodes), dict(zip(ticks, places(ticks), strict=True))


def _heights(shares: Floats | float) -> Floats:
    return np.asarray((1.02 - shares) / 1.04 * _PANEL[1])


def _plot(panel: Panel, places: Floats, ticks: list[float]) -> Image.Image:
    width, height = _PANEL
    image = Image.new("RGB", (width * _FINE, height * _FINE), "white")
    pen = ImageDraw.Draw(image, "RGBA")

    def path(x: Floats | Sequence[float], y: Floats | Sequence[float]) -> list[float]:
        points = np.column_stack([x, y]) * _FINE
        return list(points[np.isfinite(points[:, 1])].ravel().tolist())

    for x in ticks:
        pen.line(path([x, x], [0, height]), GRID, _FINE)
    for y in _heights(_SHARES):
        pen.line(path([0, width], [y, y]), GRID, _FINE)
    for curve in panel.curves:
        if curve.band is not None and len(places) > 1:
            low, high = _heights(curve.band)
            outline = path(np.r_[places, places[::-1]], np.r_[low, high[::-1]])
            pen.polygon(outline, curve.colour + _BAND_OPACITY)
    for curve in panel.curves:
        points = path(places, _heights(curve.shares))
        pen.line(points, curve.colour, 2 * _FINE)
        if len(points) <= 2 * _MOST_DOTS:
            for point in zip(points[::2], points[1::2], strict=True):
                pen.circle(point, 3 * _FINE, curve.colour)
    pen.line(path([0, 0, width], [0, height - 1, height - 1]), "black", _FINE)
    image = image.reduce(_FINE)
    for share, dash in zip(panel.levels.values(), _DASHES, strict=False):
        _dashes(image, dash, 0, width, float(_heights(share)))
    return image


def _dashes(image: Image.Image, dash: int, left: int, right: int, y: float) -> None:
    pen = ImageDraw.Draw(image)
    for x in range(left, right, dash + 3):
        pen.line([x, y, x + dash - 1, y], "black")


def _legend(image: Image.Image, panel: Panel, left: int, top: int) -> None:
    """Two columns of three."""
    for n, label in enumerate([*(curve.label for curve in panel.curves), *panel.levels]):
        x, y = left + 20 + 130 * (n // 3), top + 19 * (n % 3)
        if n < len(panel.curves):
            ImageDraw.Draw(image).line([x, y, x + 24, y], panel.curves[n].colour, 2)
        else:
            _dashes(image, _DASHES[n - len(panel.curves)], x, x + 24, y)
        _write(image, _text(label), x + 32, y, align=0)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """The font of the other figures, found without importing matplotlib."""
    package = find_spec("matplotlib")
    assert package is not None
    file = Path(str(package.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(file, size)


@lru_cache(256)  # the jobs of a sweep differ in little but their titles
def _text(text: str, size: int = 13) -> Image.Image:
    font = _font(size)
    mask = Image.new("L", (math.ceil(font.getlength(text)) + 1, sum(font.getmetrics())))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font)
    return mask


def _write(
    image: Image.Image, text: Image.Image, x: float, y: Floats | float, align: float = 0.5
) -> None:
    """`align` is the share of the text that lies left of `x`."""
    image.paste("black", (round(x - align * text.width), int(y - text.height / 2)), text)
