"""A report's results as CSV and as LaTeX. Users' text stays text in each."""

import csv
import io
import re

from tttlab.reporting.analysis import Analysis
from tttlab.reporting.ranking import NOISE, ONE_START, TOO_FEW, Estimate, Ranked, metric_title
from tttlab.reporting.settings import column_of
from tttlab.reporting.tables import difference_text, estimate_text

_MARKS = {NOISE: r"$^\dagger$", TOO_FEW: "$^*$", ONE_START: r"$^\ddagger$"}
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
        "–": "--",
        "±": r"$\pm$",
    }
)


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if re.fullmatch(r"-\d[\d.]*(e[-+]?\d+)?", cell) else f"'{cell}"
    return cell


def _cells(name: str, estimate: Estimate | None) -> dict[str, object]:
    cells: dict[str, object] = dict.fromkeys((name, f"{name}_low", f"{name}_high"), "")
    if estimate is not None:
        edges = () if estimate.interval is None else estimate.interval
        cells |= zip(cells, (estimate.value, *edges), strict=False)
    return cells


def csv_table(analysis: Analysis) -> str:
    ranked = analysis.ranked
    varied = dict.fromkeys(key for each in ranked for key in each.group.varied)
    metrics = dict.fromkeys(name for each in ranked for name in each.group.curves)

    def row(each: Ranked) -> dict[str, object]:
        group = each.group
        names = {"rank": each.rank, "configuration": group.label}
        results = {
            "seeds": len(group.seeds),
            "metric": metric_title(analysis.metric),
            **_cells("mean", each.final),
            **_cells("difference", each.difference),
            "verdict": each.verdict,
            **{name: group.final(name).mean() if name in group.curves else "" for name in metrics},
            **_cells("area", analysis.areas.get(each.rank)),
        }
        if reach := analysis.reaches.get(each.rank):
            results |= {**_cells("reach", reach.games), "reach_seeds": reach.seeds}
        taken = [*names, *results]
        return names | {column_of(k, taken): group.settings.get(k, "") for k in varied} | results

    rows = [row(each) for each in ranked]
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, line) for line in (rows[0], *map(dict.values, rows)))
    return f"\N{BYTE ORDER MARK}{text.getvalue()}"  # the mark makes Excel read it as UTF-8


def latex_table(analysis: Analysis) -> str:
    """Narrow enough for an article's page, so the verdict is a mark."""

    def line(each: Ranked) -> str:
        cells = each.group.label, estimate_text(each.final), difference_text(each)
        label, mean, gap = (cell.translate(_LATEX) for cell in cells)
        gap += _MARKS.get(each.verdict, "")
        return rf"\raggedright {label} & {len(each.group.seeds):,} & {mean} & {gap} \\"

    used = {each.verdict for each in analysis.ranked}
    notes = [r"Brackets and $\pm$ give 95\% intervals. Those of the gaps hold all at once."]
    notes += [
        f"{mark} {verdict.capitalize()}." for verdict, mark in _MARKS.items() if verdict in used
    ]
    comments = [f"Final {metric_title(analysis.metric)}. Needs no package.", *analysis.notes]
    return "\n".join(
        [
            *(f"% {' '.join(comment.split())}" for comment in comments),
            r"{\footnotesize\begin{tabular}{@{}p{0.28\linewidth}rll@{}}",
            r"\hline",
            r"Configuration & Seeds & Mean (\%) & Gap to the first \\",
            r"\hline",
            *map(line, analysis.ranked),
            r"\hline",
            *(rf"\multicolumn{{4}}{{@{{}}l}}{{{note}}} \\" for note in notes),
            "\\end{tabular}}\n",
        ]
    )
