"""A report's results as CSV and as LaTeX. Users' text stays text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np

from tttlab.reporting.analysis import Analysis
from tttlab.reporting.labels import joined
from tttlab.reporting.metrics import metric_name
from tttlab.reporting.ranking import Estimate, Ranked
from tttlab.reporting.settings import column_of, varied_keys
from tttlab.reporting.tables import VERDICT, Cell, Table, median_of

_PAGE, _LETTER = 345, 4.2  # the widths, in points, of an article's text and of a small letter
_GREEK = {
    letter: rf"$\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "=": r"=\allowbreak{}", "\n": " ", "−": "$-$", "–": "--", "±": r"$\pm$"}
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
    metrics = dict.fromkeys(name for group in groups for name in group.curves)

    def row(analysis: Analysis, each: Ranked) -> dict[str, object]:
        group, by_area = each.group, analysis.area_of(each)
        names: dict[str, object] = {"game": analysis.game} if len(analyses) > 1 else {}
        names["rank"] = each.rank
        is_plain = group.telling and not group.name  # then with whole keys, as --filter takes them
        names["configuration"] = joined(group.telling) if is_plain else group.label
        results = {
            "seeds": len(group.seeds),
            "metric": metric_name(analysis.metric),
            **_cells("mean", each.result),
            **_cells("difference", each.gap),
            "verdict": each.verdict,
            **{name: group.final(name).mean() if name in group.curves else "" for name in metrics},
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


def _latex_cell(cell: Cell) -> str:
    value, *details = (text.translate(_LATEX) for text in cell)
    lines = r"\\".join([value, *(rf"\scriptsize {text}" for text in details)])
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}" if details else value


def latex_table(table: Table, comments: Sequence[str]) -> str:
    """A tabular that needs no package. The names get the room that an article's page has left."""
    taken = sum(
        _LETTER * (9 if heading == VERDICT else max(map(len, chain([heading], *cells)))) + 5
        for heading, cells in table.columns.items()
    )
    names = max(min(_LETTER * max(map(len, table.names)) + 10, _PAGE - taken), 13 * _LETTER)
    kinds = "".join(
        f"p{{{9 * _LETTER:.0f}pt}}" if each == VERDICT else "r" for each in table.columns
    )

    def line(name: str, cells: Sequence[Cell]) -> str:
        texts = [rf"\raggedright {name.translate(_LATEX)}"]
        for heading, cell in zip(table.columns, cells, strict=True):
            texts.append((r"\raggedright " if heading == VERDICT else "") + _latex_cell(cell))
        return " & ".join(texts) + r" \tabularnewline"

    notes = " ".join([f"{table.title}.", *table.notes]).translate(_LATEX)
    across = (
        rf"\multicolumn{{{len(table.columns) + 1}}}{{@{{}}p{{{0.9 * (names + taken):.0f}pt}}@{{}}}}"
    )
    return "\n".join(
        [
            *(f"% {' '.join(comment.split())}" for comment in comments),
            r"{\footnotesize\setlength{\tabcolsep}{2.5pt}%",
            rf"\begin{{tabular}}{{@{{}}p{{{names:.0f}pt}}{kinds}@{{}}}}",
            r"\hline",
            line("Configuration", [[heading] for heading in table.columns]),
            r"\hline",
            *(line(*row) for row in table.rows),
            r"\hline",
            rf"{across}{{\raggedright {notes}}}",
            "\\end{tabular}}\n",
        ]
    )
