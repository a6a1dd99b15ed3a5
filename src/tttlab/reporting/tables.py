"""A ranking as rows of text, as CSV and as LaTeX. Users' text stays text in each."""

import csv
import re
from pathlib import Path

from tttlab.game.tables import Floats
from tttlab.reporting.ranking import Ranked

HEADINGS = (
    "Rank",
    "Configuration",
    "Seeds",
    "Mean (%)",
    "95% interval",
    "From the best",
    "Verdict",
)

_MARKS = {"within noise": r"$^\dagger$", "too few seeds to tell": "$^*$"}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "\n": " ",
        "−": "$-$",
    }
)


def _points(share: float) -> str:
    return f"{100 * share:.2f}".replace("-0.00", "0.00").replace("-", "−")


def _range(interval: Floats | None) -> str:
    return "" if interval is None else f"{_points(interval[0])} to {_points(interval[1])}"


def text_row(each: Ranked) -> list[str]:
    gap = "" if each.rank == 1 else _points(each.difference)
    if each.difference_interval is not None:
        gap += f" ({_range(each.difference_interval)})"
    seeds = f"{len(each.group.seeds):,}"
    return [
        str(each.rank),
        each.group.label,
        seeds,
        _points(each.mean),
        _range(each.interval),
        gap,
        each.verdict,
    ]


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if re.fullmatch(r"-\d[\d.]*(e[-+]?\d+)?", cell) else f"'{cell}"
    return cell


def write_csv(ranked: list[Ranked], metric: str, path: Path) -> None:
    def edges(name: str, interval: Floats | None) -> dict[str, float]:
        return {} if interval is None else {f"{name}_low": interval[0], f"{name}_high": interval[1]}

    varied = dict.fromkeys(key for each in ranked for key in each.group.varied)
    metrics = dict.fromkeys(name for each in ranked for name in each.group.curves)
    columns = [
        *("rank", "configuration", *varied, "seeds", "metric", "mean", "mean_low", "mean_high"),
        *("difference", "difference_low", "difference_high", "verdict", *metrics),
    ]
    # The byte order mark makes Excel read it as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, columns))
        for each in ranked:
            row = {
                **each.group.settings,
                **vars(each),
                "configuration": each.group.label,
                "seeds": len(each.group.seeds),
                "metric": metric,
                **edges("mean", each.interval),
                **edges("difference", each.difference_interval),
                **{name: float(each.group.final(name).mean()) for name in each.group.curves},
            }
            writer.writerow(_inert(row.get(column, "")) for column in columns)


def latex_table(ranked: list[Ranked], metric: str) -> str:
    """Narrow enough for an article's page, so the verdict is a mark."""

    def line(each: Ranked) -> str:
        _, label, seeds, mean, interval, gap, _ = (
            cell.translate(_LATEX) for cell in text_row(each)
        )
        mean += f" ({interval})" if interval else ""
        return rf"\raggedright {label} & {seeds} & {mean} & {gap}{_MARKS.get(each.verdict, '')} \\"

    used = {each.verdict for each in ranked}
    notes = ["In brackets: 95\\% bootstrap interval."]
    notes += [
        f"{mark} {verdict.capitalize()}." for verdict, mark in _MARKS.items() if verdict in used
    ]
    return "\n".join(
        [
            f"% Final {metric}. Needs no package.",
            r"{\footnotesize\begin{tabular}{@{}p{0.28\linewidth}rll@{}}",
            r"\hline",
            r"Configuration & Seeds & Mean (\%) & From the best \\",
            r"\hline",
            *map(line, ranked),
            r"\hline",
            rf"\multicolumn{{4}}{{@{{}}l}}{{{' '.join(notes)}}}",
            "\\end{tabular}}\n",
        ]
    )
