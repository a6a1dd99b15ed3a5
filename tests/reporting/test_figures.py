import csv
import errno
import html
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tttlab.errors import LabError
from tttlab.reporting import report, style
from tttlab.reporting.curve_figures import learning_curves, outcome_shares
from tttlab.reporting.exports import latex_table
from tttlab.reporting.sensitivity import sensitivity_figure
from tttlab.training.checkpoints import EXACT


def legend(figure):
    (box,) = figure.legends
    return [text.get_text() for text in box.get_texts()], box.get_title().get_text()


def test_a_band_says_what_it_is_and_one_seed_gets_none(group, analysed):
    for finals, bands, note in (
        ([0.5], 0, "One seed"),
        ([0.4, 0.5, 0.6], 1, "interval of the mean over 3 seeds"),
    ):
        figure = learning_curves(analysed([group(finals)]).ranked, ["win_rate"])
        assert len(figure.axes[0].collections) == bands
        assert note in legend(figure)[1]


@pytest.mark.parametrize(("count", "named"), [(9, 9), (16, 16), (60, 10)])
def test_every_curve_is_drawn_and_named_or_said_to_be_grey(group, analysed, count, named):
    ranked = analysed([group([0.9 + n / 1000], a=n) for n in range(count)]).ranked
    figure = learning_curves(ranked, ["win_rate"])
    labels, _ = legend(figure)
    assert len(figure.axes[0].lines) == count
    assert labels[:named] == [f"{n + 1}. a={count - 1 - n}" for n in range(named)]
    assert labels[named:] == ["ranks 11–60; the table names them"] * (count > named)
    handles = figure.legends[0].legend_handles
    assert len({(line.get_color(), line.get_linestyle()) for line in handles}) == len(labels)


def test_the_end_is_enlarged_and_says_who_is_out_of_view(group, analysed):
    groups = [group([[0.1, mean]], a=mean) for mean in (0.95, 0.94, 0.93, 0.2)]
    _, end = learning_curves(analysed(groups).ranked, ["win_rate"]).axes
    low, high = end.get_ylim()
    assert 0.9 < low < 0.93 < 0.95 < high < 0.98
    assert "out of view: rank 4" in end.get_title()


def test_a_configuration_with_no_rates_is_named_where_it_is_missing(group, analysed):
    ranked = analysed([group([0.5]), group([0.6], (0, 5, 500), EXACT, agent="mine")]).ranked
    assert "Not measured for rank 1" in legend(learning_curves(ranked, ["win_rate"]))[1]
    assert "Not measured for rank 1" in outcome_shares(ranked).get_suptitle()
    assert learning_curves(ranked[:1], ["win_rate"]) is outcome_shares(ranked[:1]) is None
    assert learning_curves(ranked, ["exact/win"]).axes[0].get_xlim()[0] == 0


@pytest.mark.parametrize(
    "settings",
    [
        [{"a": a, "b": b} for a, b in product((0.1, "visits"), "abcdefghijklmnop")] + [{"a": 1}],
        [{"a": n / 7, "b": n * n} for n in range(1, 20)],
        [{"a": a, "b": b, "c": c} for a, b, c in product((1, 2), repeat=3)],
    ],
    ids=["words and many variants", "a random search", "three settings"],
)
def test_the_sensitivity_figure_leaves_nothing_out(group, analysed, settings):
    means = np.linspace(0.1, 0.9, len(settings))
    groups = [group([mean], **each) for mean, each in zip(means, settings, strict=True)]
    figure = sensitivity_figure(analysed(groups).ranked, "exact/win")
    assert {y for axes in figure.axes for line in axes.lines for y in line.get_ydata()} == {*means}


def test_one_numeric_setting_gets_a_curve_and_a_grid_of_two_a_heat_map(group, analysed):
    def figure(groups):
        return sensitivity_figure(analysed(groups).ranked, "exact/win")

    curve = figure([group([a / 10], a=a) for a in (3, 1, 2)]).axes[0].lines[0]
    assert curve.get_xydata().tolist() == [[1, 0.1], [2, 0.2], [3, 0.3]]
    cells = enumerate(product((1, 2, "visits"), (2, 10)))
    heat = figure([group([0.9 + n / 1e5], a=a, b=b) for n, (a, b) in cells]).axes[0]
    assert heat.images[0].get_array().ravel().tolist() == [0.9 + n / 1e5 for n in range(6)]
    assert [label.get_text() for label in heat.get_yticklabels()] == ["1", "2", "visits"]
    assert len({text.get_text() for text in heat.texts}) == 6
    assert figure([group([0.5], a=name) for name in "xy"]) is None


@pytest.mark.slow
def test_users_text_stays_text_in_every_file(group, analysed, tmp_path):
    names = ["<b>", "=1+1", "$x_1", "$\\frac{$", "größe", "_50%"]
    analysis = analysed([group([0.5, 0.6], metrics=EXACT, name=name, x="<s>") for name in names])
    analysis.experiment, analysis.notes = "<i>", ["<u>\n\\input{x}"]
    text = report.write_report(analysis, tmp_path).read_text("utf-8")
    assert all(html.escape(name) in text for name in names)
    assert not any(tag in text for tag in ("<b>", "<i>", "<u>", "<s>", "http:", "https:"))
    with (tmp_path / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {"'=1+1", *names} - {"=1+1"}
    for escaped in (
        r"\textless{}b\textgreater{}",
        r"\$x\_1",
        r"\$\textbackslash{}frac\{\$",
        "größe",
        r"\_50\%",
        "\n% <u> \\input{x}\n",
    ):
        assert escaped in latex_table(analysis)


def test_a_full_disk_leaves_the_earlier_report_as_it_was(group, analysed, tmp_path, monkeypatch):
    def figures(analysis):
        yield "ranking", "Results", style.panels(1, 1, (1, 1))[0]
        yield "sensitivity", "Sensitivity", None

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
            report.write_report(analysed([group([0.5])]), tmp_path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == earlier

    report.write_report(analysed([group([0.5])]), tmp_path)
    assert not (tmp_path / "sensitivity.png").exists()
