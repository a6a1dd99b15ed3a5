"""Writes a report's folder: the page, its figures and its tables."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from tttlab.files import written
from tttlab.reporting import column, style
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.curve_figures import SEAT_WINS, learning_curves, metric_curves, outcome_shares
from tttlab.reporting.exports import csv_table, latex_table
from tttlab.reporting.groups import Collection
from tttlab.reporting.labels import counted
from tttlab.reporting.metrics import EXPLOITABILITY, WINS, curve_of
from tttlab.reporting.overview import overview_table
from tttlab.reporting.pages import render
from tttlab.reporting.ranking_figure import overview_figure, ranking_figure
from tttlab.reporting.sensitivity import sensitivity_figure
from tttlab.reporting.settings import shared_settings
from tttlab.reporting.statistics import FEWEST_SEEDS_TO_COMPARE
from tttlab.reporting.tables import tables

PAGE = "index.html"
_Files = dict[str, bytes | str | None]  # by name; None for one that this report has no use for
_Picture = tuple[str, str]  # a title, and a PNG in base 64


def _figures(analysis: Analysis) -> Iterator[tuple[str, Figure | None]]:
    curve = curve_of(analysis.metric)
    is_shown = curve in (WINS, *SEAT_WINS, EXPLOITABILITY, "win_rate")
    yield "ranking", ranking_figure(analysis)
    yield "metric_curves", None if is_shown else metric_curves(analysis, curve)
    yield "exact_curves", learning_curves(analysis, "Exact win rate against random", SEAT_WINS)
    yield "sensitivity", sensitivity_figure(analysis)
    yield "exploitability_curves", metric_curves(analysis, EXPLOITABILITY)
    # The page folds the last two away.
    yield "windowed_curves", metric_curves(analysis, "win_rate")
    yield "outcome_shares", outcome_shares(analysis)


def _add_figure(files: _Files, name: str, figure: Figure | None) -> _Picture | None:
    if figure is None:
        files |= {f"{name}.png": None, f"{name}.pdf": None}
        return None
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.set_layout_engine("none")  # laid out once for both files
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    files |= {f"{name}.png": png.getvalue(), f"{name}.pdf": pdf.getvalue()}
    return figure.get_suptitle(), base64.b64encode(png.getvalue()).decode()


def _files(collection: Collection, analyses: Sequence[Analysis]) -> _Files:
    """One game's files lie beside the page. Of several, each has a folder."""
    files: _Files = {}
    overview, parts = overview_table(analyses) if len(analyses) > 1 else None, []
    for analysis in analyses:
        folder = f"{analysis.game}/" if overview else ""
        pictures = []
        for name, figure in _figures(analysis):
            _add_figure(files, name, None)  # an earlier report may have been on one game
            pictures.append(_add_figure(files, folder + name, figure))
        own = list(tables(analysis))
        files[f"{folder}summary.tex"] = latex_table(own[0], collection.notes + analysis.notes)
        shared = shared_settings([each.group.settings for each in analysis.ranked])
        parts.append((analysis, own, pictures, shared))
    if overview:
        files["summary.tex"] = latex_table(overview, collection.notes)
    files["summary.csv"] = csv_table(analyses)
    groups = [each.group for analysis in analyses for each in analysis.ranked]
    files[PAGE] = render(
        "report.html",
        collection=collection,
        configurations=counted(len({group.identity for group in groups}), "configuration"),
        runs=counted(sum(len(group.runs) for group in groups), "run"),
        overview=overview,
        overview_picture=_add_figure(
            files, "games", overview_figure(analyses) if overview else None
        ),
        parts=parts,
        fewest_seeds=FEWEST_SEEDS_TO_COMPARE,
    )
    return files


def write_report(collection: Collection, analyses: Sequence[Analysis], folder: Path) -> Path:
    """Return the path of the page. An earlier report stays until all of this one is written."""
    with style.styled(), matplotlib.rc_context(column.STYLE):
        files = _files(collection, analyses)
    with ExitStack() as drafts:
        for name, content in files.items():
            if content is not None:
                data = content.encode() if isinstance(content, str) else content
                drafts.enter_context(written(folder / name)).write_bytes(data)
    for name in (name for name, content in files.items() if content is None):
        (folder / name).unlink(missing_ok=True)  # or it would pass for part of this report
    return folder / PAGE
