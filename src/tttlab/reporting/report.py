"""Writes a report's folder: the page, its figures and its tables."""

import base64
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from tttlab.errors import InputError
from tttlab.files import written
from tttlab.game.tables import Game
from tttlab.reporting import column, style
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.answers import answers
from tttlab.reporting.curve_figures import SEAT_WINS, learning_curves, metric_curves, outcome_shares
from tttlab.reporting.exports import csv_table, latex_table
from tttlab.reporting.groups import Collection
from tttlab.reporting.labels import counted
from tttlab.reporting.metrics import EXPLOITABILITY, WINS, Metric
from tttlab.reporting.overview import overview_table
from tttlab.reporting.pages import render
from tttlab.reporting.ranking_figure import overview_figure, ranking_figure
from tttlab.reporting.sensitivity import sensitivity_figure
from tttlab.reporting.settings import shared_settings
from tttlab.reporting.statistics import FEWEST_SEEDS_TO_COMPARE
from tttlab.reporting.tables import tables
from tttlab.tracking.run import EXPLORER_FILE
from tttlab.tracking.store import Store

PAGE = "index.html"
_EXPLORERS = "explorers"
_OWN_FILES = re.compile(
    r"(ranking|games|sensitivity|outcome_shares|(metric|exact|exploitability|windowed)_curves)"
    rf"\.(png|pdf)|summary\.tex|{_EXPLORERS}/\d+\.html"
)
_MOST_EXPLORER_BYTES = 10**8
_Files = dict[str, bytes | str]  # by name
_Picture = tuple[str, str]  # a title, and a PNG in base 64


def _figures(analysis: Analysis) -> Iterator[tuple[str, Figure | None]]:
    curve = analysis.metric.curve
    is_shown = curve.name in (WINS, *(each.name for each in SEAT_WINS), EXPLOITABILITY, "win_rate")
    yield "ranking", ranking_figure(analysis)
    yield "metric_curves", None if is_shown else metric_curves(analysis, curve)
    yield "exact_curves", learning_curves(analysis, "Exact win rate against random", SEAT_WINS)
    yield "sensitivity", sensitivity_figure(analysis)
    yield "exploitability_curves", metric_curves(analysis, Metric(EXPLOITABILITY))
    # The page folds the last two away.
    yield "windowed_curves", metric_curves(analysis, Metric("win_rate"))
    yield "outcome_shares", outcome_shares(analysis)


def _add_figure(files: _Files, name: str, figure: Figure | None) -> _Picture | None:
    if figure is None:
        return None
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.set_layout_engine("none")  # laid out once for both files
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    files |= {f"{name}.png": png.getvalue(), f"{name}.pdf": pdf.getvalue()}
    return figure.get_suptitle(), base64.b64encode(png.getvalue()).decode()


def _add_explorers(files: _Files, store: Store, analysis: Analysis, folder: str) -> dict[str, str]:
    """Copy each configuration's, of its lowest seed. Returns the links, by the rows' names."""
    links, room = {}, _MOST_EXPLORER_BYTES
    for each in analysis.ranked:
        run = min(each.group.parts, key=lambda part: part.seeds[0]).run
        with suppress(InputError):  # it is damaged
            if room > 0 and (page := store.artifact(run, EXPLORER_FILE)):
                links[str(each)] = name = f"{folder}{_EXPLORERS}/{each.rank}.html"
                files[name], room = page, room - len(page)
    return links


def _files(store: Store, collection: Collection, analyses: Sequence[Analysis]) -> _Files:
    """One game's files lie beside the page. Of several, each has a folder."""
    files: _Files = {}
    overview, parts = overview_table(analyses) if len(analyses) > 1 else None, []
    for analysis in analyses:
        folder = f"{_folder_name(analysis.game)}/" if overview else ""
        pictures = [_add_figure(files, folder + name, each) for name, each in _figures(analysis)]
        own = list(tables(analysis))
        files[f"{folder}summary.tex"] = latex_table(own[0], collection.notes + analysis.notes)
        shared = shared_settings([each.group.settings for each in analysis.ranked])
        links = _add_explorers(files, store, analysis, folder)
        parts.append((analysis, list(answers(analysis)), own, links, pictures, shared))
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


def _folder_name(game: Game) -> str:
    return re.sub(r"[^\w=-]+", "_", game.name).strip("_")[-100:]


def _remove_earlier(folder: Path, files: _Files) -> None:
    """What an earlier report left there would pass for part of this one."""
    of_games = [each.parent for each in folder.glob("*/summary.tex")]
    for home in [folder, *(each for each in of_games if not (each / PAGE).exists())]:
        for file in [*home.iterdir(), *home.glob(f"{_EXPLORERS}/*")]:
            is_own = _OWN_FILES.fullmatch(file.relative_to(home).as_posix())
            if is_own and file.relative_to(folder).as_posix() not in files:
                file.unlink()
        for emptied in (home / _EXPLORERS, home):
            with suppress(OSError):
                emptied.rmdir()


def write_report(
    store: Store, collection: Collection, analyses: Sequence[Analysis], folder: Path
) -> Path:
    """Return the path of the page. An earlier report stays until all of this one is written."""
    with style.styled(), matplotlib.rc_context(column.STYLE):
        files = _files(store, collection, analyses)
    with ExitStack() as drafts:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            drafts.enter_context(written(folder / name)).write_bytes(data)
    _remove_earlier(folder, files)
    return folder / PAGE
