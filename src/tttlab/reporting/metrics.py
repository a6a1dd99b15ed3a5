"""How a report names a metric and writes its values."""

from tttlab.reporting.area import AREA
from tttlab.training.checkpoints import RATES

WINS, EXPLOITABILITY = "exact/win", "exact/exploitability"

_NAMES = {
    WINS: "exact win rate against random, mean of both seats",
    "exact/first/win": "exact win rate against random, first seat",
    "exact/second/win": "exact win rate against random, second seat",
    EXPLOITABILITY: "exploitability",
    "win_rate": "win rate in the latest training games",
}


def is_area(metric: str) -> bool:
    return metric.startswith(AREA)


def curve_of(metric: str) -> str:
    """The stored metric that this one is, or is the area of."""
    return metric.removeprefix(AREA)


def lower_is_better(metric: str) -> bool:
    return any(word in metric for word in ("loss", "invalid", "exploitability"))


def metric_name(metric: str) -> str:
    return _NAMES.get(metric, metric)


def directed(metric: str) -> str:
    return metric_name(metric) + (" (lower is better)" if lower_is_better(metric) else "")


def result_name(metric: str) -> str:
    """What the one number is that a seed is ranked by."""
    kind = "Area under the curve of" if is_area(metric) else "Final"
    return f"{kind} {directed(curve_of(metric))}"


def is_share(metric: str) -> bool:
    """Shares are written in percent. Exploitability and a user's own metrics are plain numbers."""
    name = curve_of(metric)
    is_graded = name.startswith(("exact/", "opponent_exact/"))
    return name in RATES or (is_graded and not name.endswith("/exploitability"))


def heading(name: str, metric: str) -> str:
    return f"{name} (%)" if is_share(metric) else name


def value_text(metric: str, value: float) -> str:
    """Without the percent sign, which stands in the heading."""
    if is_share(metric):
        text = f"{100 * value:z.2f}"
    else:
        text = f"{value:z.3f}" if metric.endswith("/exploitability") else f"{value:z.4g}"
    return text.replace("-", "−")
