"""Writes a report's folder: the page, its figures and its tables."""

import base64
import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from matplotlib.figure import Figure

from tttlab.files import written
from tttlab.reporting import style
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.curve_figures import EXACT_WINS, learning_curves, outcome_shares
from tttlab.reporting.exports import csv_table, latex_table
from tttlab.reporting.labels import counted
from tttlab.reporting.pages import render
from tttlab.reporting.ranking import EXPLOITABILITY, WINS
from tttlab.reporting.ranking_figure import ranking_figure
from tttlab.reporting.sensitivity import sensitivity_figure
from tttlab.reporting.settings import shared_settings
from tttlab.reporting.statistics import FEWEST_SEEDS_TO_COMPARE
from tttlab.reporting.tables import tables

PAGE = "index.html"


def _figures(analysis: Analysis) -> Iterator[tuple[str, str, Figure | None]]:
    ranked, metric = analysis.ranked, analysis.metric
    yield "ranking", "Results", ranking_figure(analysis)
    yield "sensitivity", "Sensitivity", sensitivity_figure(ranked, metric)
    is_shown = metric in (WINS, *EXACT_WINS, EXPLOITABILITY, "win_rate")
    yield "metric_curves", metric, None if is_shown else learning_curves(ranked, [metric])
    yield "exact_curves", "Exact learning curves", learning_curves(ranked, EXACT_WINS)
    yield "exploitability_curves", "Exploitability", learning_curves(ranked, [EXPLOITABILITY])
    yield "windowed_curves", "Windowed learning curves", learning_curves(ranked, ["win_rate"])
    yield "outcome_shares", "How training games ended", outcome_shares(ranked)


def _encoded(figure: Figure) -> tuple[bytes, bytes]:
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.set_layout_engine("none")  # laid out once for both files
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return png.getvalue(), pdf.getvalue()


def _contents(analysis: Analysis) -> dict[str, bytes | None]:
    """By file name. None stands for a figure that this report has no use for."""
    contents: dict[str, bytes | None] = {}
    pictures = []
    with style.styled():
        for name, heading, figure in _figures(analysis):
            png, pdf = (None, None) if figure is None else _encoded(figure)
            contents |= {f"{name}.png": png, f"{name}.pdf": pdf}
            if png:
                pictures.append((heading, base64.b64encode(png).decode()))
    groups = [each.group for each in analysis.ranked]
    page = render(
        "report.html",
        experiment=analysis.experiment,
        configurations=counted(len(groups), "configuration"),
        runs=counted(sum(len(group.runs) for group in groups), "run"),
        notes=analysis.notes,
        tables=list(tables(analysis)),
        shared=shared_settings([group.settings for group in groups]),
        fewest_seeds=FEWEST_SEEDS_TO_COMPARE,
        pictures=pictures,
    )
    texts = {"summary.csv": csv_table(analysis), "summary.tex": latex_table(analysis), PAGE: page}
    return contents | {name: text.encode() for name, text in texts.items()}


def write_report(analysis: Analysis, folder: Path) -> Path:
    """Return the path of the page. An earlier report stays until all of this one is written."""
    contents = _contents(analysis)
    with ExitStack() as drafts:
        for name, content in contents.items():
            if content is not None:
                drafts.enter_context(written(folder / name)).write_bytes(content)
    for name in (name for name, content in contents.items() if content is None):
        (folder / name).unlink(missing_ok=True)  # or it would pass for part of this report
    return folder / PAGE
