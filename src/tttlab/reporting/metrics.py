"""A metric: which way is better, what it can be, and how a report writes it."""

import math
from dataclasses import dataclass, replace

from tttlab.reporting.area import AREA

WINS, EXPLOITABILITY = "exact/win", "exact/exploitability"

_TITLES = {
    WINS: "exact win rate against random, mean of both seats",
    "exact/first/win": "exact win rate against random, first seat",
    "exact/second/win": "exact win rate against random, second seat",
    EXPLOITABILITY: "exploitability",
    "exact/mistakes": "mistakes in a game against random",
    "exact/return": "exact wins minus losses against random",
    "win_rate": "win rate in the latest training games",
}
_GRADED = ("exact/", "opponent_exact/", "vs/")
_RATES = ("win_rate", "draw_rate", "loss_rate", "invalid_rate", "opponent_invalid_rate")
_NO_SHARES = {"exploitability": (0, 1), "return": (-1, 1), "mistakes": (0, math.inf)}


@dataclass(frozen=True)
class Metric:
    name: str  # as it is stored, or that with area/ before it
    minimise: bool | None = None  # if the user has said which way is better
    estimated: bool = False  # it is against a player whose answers were sampled

    @property
    def is_area(self) -> bool:
        return self.name.startswith(AREA)

    @property
    def curve(self) -> "Metric":
        """The stored metric that this one is, or is the area of."""
        return replace(self, name=self.name.removeprefix(AREA))

    @property
    def _graded(self) -> str | None:
        """The last part of its name, if it is one of tttlab's exact grades."""
        return self.name.rpartition("/")[2] if self.curve.name.startswith(_GRADED) else None

    @property
    def lower_is_better(self) -> bool:
        if self.minimise is not None:
            return self.minimise
        name = self._graded or self.name
        return any(
            word in name for word in ("loss", "invalid", "exploitability", "mistakes", "seconds")
        )

    @property
    def is_share(self) -> bool:
        """Shares are written in percent."""
        return self.curve.name in _RATES or self._graded not in (None, *_NO_SHARES)

    @property
    def bounds(self) -> tuple[float, float]:
        """Nothing is known of those of a user's own metric."""
        return (0, 1) if self.is_share else _NO_SHARES.get(str(self._graded), (-math.inf, math.inf))

    @property
    def title(self) -> str:
        return _TITLES.get(self.name, self.name) + ", an estimate" * self.estimated

    @property
    def directed(self) -> str:
        return f"{self.curve.title} ({'lower' if self.lower_is_better else 'higher'} is better)"

    @property
    def result_title(self) -> str:
        """What the one number is that a seed is ranked by."""
        return f"{'Area under the curve of' if self.is_area else 'Final'} {self.directed}"

    def heading(self, name: str) -> str:
        return f"{name} (%)" if self.is_share else name

    def text(self, value: float) -> str:
        """Without the percent sign, which stands in the heading."""
        if self.is_share:
            text = f"{100 * value:z.2f}"
        else:
            text = f"{value:z.3f}" if self._graded else f"{value:z.4g}"
        return text.replace("-", "−")

    def text_with_unit(self, value: float) -> str:
        return self.text(value) + "%" * self.is_share
