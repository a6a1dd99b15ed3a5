"""Writes a report's folder: the page, its figures and its tables."""

import base64
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from tttlab.reporting import style, tables
from tttlab.reporting.curve_figures import EXACT_WINS, learning_curves, outcome_shares
from tttlab.reporting.groups import Collection
from tttlab.reporting.labels import counted
from tttlab.reporting.pages import render
from tttlab.reporting.ranking import Ranked
from tttlab.reporting.result_figures import ranking_figure, sensitivity_figure
from tttlab.reporting.statistics import FEWEST_SEEDS_TO_COMPARE, RESAMPLES


def _figures(ranked: list[Ranked], metric: str) -> Iterator[tuple[str, str, Figure | None]]:
    yield "ranking", "Final results", ranking_figure(ranked, metric)
    yield "sensitivity", "Sensitivity", sensitivity_figure(ranked, metric)
    is_other = metric in ranked[0].group.curves and metric not in ("win_rate", *EXACT_WINS)
    yield "metric_curves", metric, learning_curves(ranked, [metric]) if is_other else None
    yield "exact_curves", "Exact learning curves", learning_curves(ranked, EXACT_WINS)
    yield "windowed_curves", "Windowed learning curves", learning_curves(ranked, ["win_rate"])
    yield "outcome_shares", "How training games ended", outcome_shares(ranked)


def write_report(collection: Collection, ranked: list[Ranked], metric: str, folder: Path) -> Path:
    """Return the path of the page."""
    folder.mkdir(parents=True, exist_ok=True)
    tables.write_csv(ranked, metric, folder / "summary.csv")
    (folder / "summary.tex").write_text(tables.latex_table(ranked, metric), encoding="utf-8")

    pictures = []
    with style.styled():
        for name, heading, figure in _figures(ranked, metric):
            png, pdf = folder / f"{name}.png", folder / f"{name}.pdf"
            if figure is None:  # one from an earlier report would pass for part of this one
                png.unlink(missing_ok=True)
                pdf.unlink(missing_ok=True)
                continue
            figure.draw_without_rendering()
            figure.set_layout_engine(None)  # laid out once for both files
            figure.savefig(png)
            figure.savefig(pdf, metadata={"CreationDate": None})
            pictures.append((heading, base64.b64encode(png.read_bytes()).decode()))

    varied = {key for each in ranked for key in each.group.varied}
    first = ranked[0].group.settings
    common = {
        key: value
        for key, value in first.items()
        if key not in varied and all(each.group.settings.get(key) == value for each in ranked)
    }
    page = render(
        "report.html",
        experiment=collection.experiment,
        configurations=counted(len(ranked), "configuration"),
        runs=counted(collection.run_count, "run"),
        notes=collection.notes,
        metric=metric,
        headings=tables.HEADINGS,
        rows=[tables.text_row(each) for each in ranked],
        estimated=any(each.group.estimated for each in ranked),
        resamples=RESAMPLES,
        fewest_seeds=FEWEST_SEEDS_TO_COMPARE,
        pictures=pictures,
        common=common,
    )
    (folder / "index.html").write_text(page, encoding="utf-8")
    return folder / "index.html"
