"""A report's results as CSV and as LaTeX. Users' text stays text in each."""

import csv
import io
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np

from tttlab.game.rules import TICTACTOE
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.labels import joined
from tttlab.reporting.ranking import Estimate, Ranked
from tttlab.reporting.settings import column_of, varied_keys
from tttlab.reporting.tables import Cell, Table, median_of

_PAGE, _DIGIT, _LETTER = 345, 3.9, 4.3  # in points: an article's width, and small type's
_CELL_LETTERS = 14
# A metric of a user's own loop may have one of these names.
_OWN_COLUMN = re.compile(
    "game|rank|configuration|seeds|metric|verdict|(mean|difference|area|reach)(_low|_high|_seeds)?"
)
_GREEK = {
    letter: rf"$\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "*": "{*}", "\n": " ", "−": "$-$", "–": "--", "±": r"$\pm$"}
    | _GREEK
)


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if re.fullmatch(r"-\d[\d.]*(e[-+]?\d+)?", cell) else f"'{cell}"
    return cell


def _cells(name: str, estimate: Estimate | None) -> dict[str, object]:
    value, interval = (estimate.value, estimate.interval) if estimate else ("", None)
    low, high = ("", "") if interval is None else interval
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def csv_table(analyses: Sequence[Analysis]) -> str:
    groups = [each.group for analysis in analyses for each in analysis.ranked]
    varied = varied_keys([group.settings for group in groups])
    metrics = {
        name: f"metrics.{name}" if _OWN_COLUMN.fullmatch(name) else name
        for group in groups
        for name in group.curves
    }
    has_games = any(group.game != TICTACTOE for group in groups)

    def row(analysis: Analysis, each: Ranked) -> dict[str, object]:
        group, by_area = each.group, analysis.area_of(each)
        names: dict[str, object] = {"game": analysis.game.name} if has_games else {}
        names["rank"] = each.rank
        names["configuration"] = group.label
        if group.telling and not (group.name or group.estimated):
            names["configuration"] = joined(group.telling)  # whole, as --filter takes them
        results = {
            "seeds": len(group.seeds),
            "metric": analysis.metric.title,
            **_cells("mean", each.result),
            **_cells("difference", each.gap),
            "verdict": each.verdict,
            **{
                column: group.final(name).mean() if name in group.curves else ""
                for name, column in metrics.items()
            },
            **_cells("area", by_area.result if by_area else None),
        }
        if analysis.goal is not None:
            games = analysis.games_to_goal(each, analysis.goal)
            results |= {
                **_cells("reach", median_of(games)),
                "reach_seeds": np.isfinite(games).sum(),
            }
        taken = [*names, *results]
        return names | {column_of(k, taken): group.settings.get(k, "") for k in varied} | results

    rows = [row(analysis, each) for analysis in analyses for each in analysis.ranked]
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, line) for line in (rows[0], *map(dict.values, rows)))
    return f"\N{BYTE ORDER MARK}{text.getvalue()}"  # the mark makes Excel read it as UTF-8


def _latex_cell(cell: Cell) -> tuple[str, int]:
    """Its text, and the letters of its longest line. Long words, as in a verdict, are wrapped."""
    parts = [textwrap.wrap(text, _CELL_LETTERS, break_long_words=False) for text in cell]
    lines = [
        (r"\scriptsize " if n else "") + line.translate(_LATEX)
        for n, part in enumerate(parts)
        for line in part
    ]
    text = r"\\".join(lines)
    if len(lines) > 1:
        text = rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\end{{tabular}}"
    return text, max(map(len, chain(*parts)), default=0)


def latex_table(table: Table, comments: Sequence[str]) -> str:
    """A tabular that needs no package, and fits the width of an article."""
    columns = [list(map(_latex_cell, [[key], *cells])) for key, cells in table.columns.items()]
    width = sum(_DIGIT * max(letters for _, letters in column) + 6 for column in columns)
    with_names = width + _LETTER * max(map(len, table.names)) + 6
    is_beside = with_names < _PAGE  # or else each name gets a line of its own

    def across(text: str) -> str:
        kind = f"@{{}}p{{{0.9 * (with_names if is_beside else width):.0f}pt}}@{{}}"
        text = r"\raggedright\rule{0pt}{11pt}" + text
        return rf"\multicolumn{{{len(columns) + 1}}}{{{kind}}}{{{text}}} \\"

    lines = [f"% {' '.join(comment.split())}" for comment in comments]
    lines.append(r"{\footnotesize\setlength{\tabcolsep}{3pt}%")
    lines.append(rf"\begin{{tabular}}{{@{{}}l{'r' * len(columns)}@{{}}}} \hline")
    for n, name in enumerate(text.translate(_LATEX) for text in ["", *table.names]):
        cells = [across(name) if n and not is_beside else name, *(each[n][0] for each in columns)]
        lines.append(" & ".join(cells) + (r" \\ \hline" if n in (0, len(table.names)) else r" \\"))
    lines.append(across(" ".join([f"{table.title}.", *table.notes]).translate(_LATEX)))
    return "\n".join([*lines, "\\end{tabular}}\n"])
