import csv
import errno
import html
import shutil
import subprocess
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import needs

from tttlab.errors import LabError
from tttlab.reporting import report, style
from tttlab.reporting.column import value_range
from tttlab.reporting.curve_figures import metric_curves, outcome_shares
from tttlab.reporting.exports import latex_table
from tttlab.reporting.groups import Collection
from tttlab.reporting.metrics import Metric
from tttlab.reporting.ranking_figure import ranking_figure
from tttlab.reporting.sensitivity import sensitivity_figure
from tttlab.reporting.tables import results_table
from tttlab.training.checkpoints import EXACT

NOISE = np.linspace(-0.01, 0.01, 6)


def write(analysis, folder, experiment="tttlab"):
    store = SimpleNamespace(artifact=lambda run, name: None)
    return report.write_report(store, Collection(experiment, [], []), [analysis], folder)


def legend(figure):
    (box,) = figure.legends
    return [text.get_text() for text in box.get_texts()], box.get_title().get_text().replace(
        "\n", " "
    )


def test_a_band_says_what_it_is_and_one_seed_gets_none(group, analysed):
    for finals, bands, note in (
        ([0.5], 0, "One seed"),
        ([0.4, 0.5, 0.6], 1, "interval of the mean over 3 seeds"),
    ):
        figure = metric_curves(analysed([group(finals)]), Metric("win_rate"))
        assert len(figure.axes[0].collections) == bands
        assert note in legend(figure)[1]


@pytest.mark.parametrize(("count", "named", "bands"), [(4, 4, 4), (8, 8, 1), (27, 3, 1)])
def test_the_leaders_are_named_and_on_top_and_the_rest_faded(group, analysed, count, named, bands):
    analysis = analysed([group(0.9 + n / 1000 + NOISE, a=n) for n in range(count)])
    figure = metric_curves(analysis, Metric("win_rate"))
    labels, _ = legend(figure)
    (axes,) = figure.axes
    assert (len(axes.lines), len(axes.collections)) == (count, bands)
    assert labels[:named] == [f"{n + 1}. a={count - 1 - n}" for n in range(named)]
    assert labels[named:] == ["the 24 others"] * (count > named)
    assert len({line.get_color() for line in figure.legends[0].legend_handles}) == len(labels)
    heights = [line.get_zorder() for line in axes.lines]
    assert heights == sorted(heights, reverse=True)
    assert heights[0] > heights[1]


def test_among_many_the_baseline_and_the_soonest_are_named_too(group, analysed):
    groups = [group([[0.1, 0.9 - n / 100]], a=n) for n in range(10)] + [group([[0.7, 0.7]], a=10)]
    groups[5].is_baseline = True
    labels, _ = legend(metric_curves(analysed(groups), Metric("win_rate")))
    assert labels[3:] == ["6. a=5", "11. a=10", "the 6 others"]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ((0.95, 0.950007), (0.9450035, 0.9550035)),
        ((0.999993, 1), (0.99, 1)),
        ((0, 0), (0, 0.01)),
        ((0, 1), (0, 1)),
    ],
)
def test_an_axis_makes_no_cliff_of_a_trifle_and_ends_at_100_percent(values, shown):
    assert value_range(*values, Metric("exact/win")) == pytest.approx(shown)


def test_the_ranking_marks_final_results_and_areas_by_their_own_verdicts(group, analysed):
    curves = [[[start + noise, 0.9 + noise] for noise in NOISE] for start in (0.8, 0.2)]
    final, area = ranking_figure(analysed([group(c, a=n) for n, c in enumerate(curves)])).axes
    for axes, means, looks in ((final, [0.9, 0.9], 1), (area, [0.85, 0.55], 2)):
        marks = [line for line in axes.lines if len(line.get_xdata()) == 1]
        assert [mark.get_xdata()[0] for mark in marks] == pytest.approx(means)
        assert len({mark.get_color() for mark in marks}) == looks


def test_a_configuration_with_no_rates_is_named_where_it_is_missing(group, analysed):
    groups = [group([0.5]), group([0.6], (0, 5, 500), EXACT, agent="mine")]
    analysis = analysed(groups)
    for figure in (metric_curves(analysis, Metric("win_rate")), outcome_shares(analysis)):
        assert "Not measured for rank 1" in legend(figure)[1]
    assert metric_curves(analysis, Metric("exact/win")).axes[0].get_xlim()[0] == 0
    alone = analysed(groups[1:])
    assert metric_curves(alone, Metric("win_rate")) is outcome_shares(alone) is None


@pytest.mark.parametrize(
    "settings",
    [
        [{"a": a, "b": b} for a, b in product((0.1, "visits"), "abcdefghijklmnop")] + [{"a": 1}],
        [{"a": n / 7, "b": n * n} for n in range(1, 20)],
    ],
    ids=["words and many variants", "a random search"],
)
def test_the_sensitivity_figure_leaves_nothing_out(group, analysed, settings):
    means = np.linspace(0.1, 0.9, len(settings))
    groups = [group([mean], **each) for mean, each in zip(means, settings, strict=True)]
    figure = sensitivity_figure(analysed(groups))
    assert {y for axes in figure.axes for line in axes.lines for y in line.get_ydata()} == {*means}


def test_one_numeric_setting_gets_a_curve_and_a_grid_heat_maps(group, analysed):
    def figure(groups):
        return sensitivity_figure(analysed(groups))

    curve = figure([group([a / 10], a=a) for a in (3, 1, 2)]).axes[0].lines[0]
    assert curve.get_xydata().tolist() == [[0, 0.1], [1, 0.2], [2, 0.3]]
    cells = enumerate(product((1, 2, "visits"), (2, 10)))
    (heat,) = figure([group([0.9 + n / 100], a=a, b=b) for n, (a, b) in cells]).axes
    assert [label.get_text() for label in heat.get_yticklabels()] == ["1", "2", "visits"]
    assert {text.get_position(): text.get_text() for text in heat.texts} == {
        (n % 2, n // 2): f"9{n}.00" for n in range(6)
    }
    cube = figure([group([0.5], a=a, b=b, c=c) for a, b, c in product((1, 2, 3), repeat=3)])
    assert [(axes.get_title("left"), len(axes.texts)) for axes in cube.axes] == [
        (f"c={c}", 9) for c in (1, 2, 3)
    ]
    values = product((0.999, 0.9995, 0.9999, 1), (1, 2, 3, 4), (-1, -10, -3))
    close = figure([group([0.5], a=a, b=b, c=c) for a, b, c in values]).axes
    assert [each.get_text() for each in close[0].get_yticklabels()] == [
        "0.999",
        "0.9995",
        "0.9999",
        "1",
    ]
    assert [axes.get_title("left") for axes in close] == ["c=-10", "c=-3", "c=-1"]
    assert figure([group([0.5], a=name) for name in "xy"]) is None


@pytest.mark.slow
def test_users_text_stays_text_in_every_file(group, analysed, tmp_path):
    names = ["<b>", "=1+1", "$x_1", "$\\frac{$", "größe", "_50%"]
    analysis = analysed([group([0.5, 0.6], metrics=EXACT, name=name, x="<s>") for name in names])
    analysis.notes = ["<u>\n\\input{x}"]
    text = write(analysis, tmp_path, "<i>").read_text("utf-8")
    assert all(html.escape(name) in text for name in names)
    assert not any(tag in text for tag in ("<b>", "<i>", "<u>", "<s>", "http:", "https:"))
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {"'=1+1", *names} - {"=1+1"}
    for escaped in (
        "$<$b$>$",
        r"\$x\_1",
        r"\$\textbackslash{}frac\{\$",
        "größe",
        r"\_50\%",
        "% <u> \\input{x}\n",
    ):
        assert escaped in (tmp_path / "summary.tex").read_text("utf-8")


@pytest.mark.slow
def test_the_latex_table_compiles_within_the_page_and_holds_every_cell(group, analysed, tmp_path):
    pdflatex = needs(shutil.which("pdflatex"), "pdflatex")
    names = [
        "ε-greedy, λ=0.5",
        "[größe] <b> 50% & #1_{x} ~^\\ $",
        "mask_illegal=false symmetry=false",
    ]
    curves = np.array([0.1, 0.5, 0.96]) + NOISE[:, None]
    groups = [group(curves[n:] - n / 20, (1, 12_600, 140_000), a=n) for n in range(3)]
    for each, name in zip(groups, names, strict=True):
        each.name = name
    table = results_table(analysed(groups, "exact/win", 0.91))
    assert list(table.columns)[3:] == ["Area (%)", "Games to 91%", "Exploitability"]
    text = latex_table(table, ["größe\n\\undefined"])
    cells = [line for column in table.columns.values() for cell in column for line in cell]
    assert all(line.replace("–", "--").strip("−± ") in text.replace(r"\\", " ") for line in cells)

    (tmp_path / "summary.tex").write_text(text, "utf-8")
    paper = r"\documentclass{article}\begin{document}\noindent\input{summary}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    command = [pdflatex, "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert done.returncode == 0, log
    assert "Overfull" not in log


@pytest.mark.slow
def test_the_page_fits_a_phone(group, analysed, tmp_path, page):
    groups = [group(0.5 + n / 10 + NOISE, a=n, b="x" * 40 * n) for n in range(3)]
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(write(analysed(groups, "exact/win", 0.6), tmp_path).as_uri())
    page.get_by_text("The training games").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    widths = page.evaluate("[...document.images].map(image => image.width)")
    assert len(widths) == 6
    assert min(widths) > 3.4 * 96  # so no figure is smaller than in print
    assert page.locator("h3").last.inner_text().startswith("Settings")


def test_a_full_disk_leaves_the_earlier_report_as_it_was(group, analysed, tmp_path, monkeypatch):
    def figures(analysis):
        yield "ranking", style.panels(1, 1, (1, 1))[0]
        yield "sensitivity", None

    def write_until_full(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        if path.suffix == ".tex":
            raise OSError(errno.ENOSPC, "No space left on device")

    earlier = dict.fromkeys(("ranking.png", "sensitivity.png", "summary.tex"), "earlier")
    for name, content in earlier.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(report, "_figures", figures)
    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", write_until_full)
        with pytest.raises(LabError, match=r"summary\.tex cannot be written: No space"):
            write(analysed([group([0.5])]), tmp_path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == earlier

    write(analysed([group([0.5])]), tmp_path)
    assert not (tmp_path / "sensitivity.png").exists()
