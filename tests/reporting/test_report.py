import csv
import html

import numpy as np
import pytest
from support import SMALL, query, runs_in

from tttlab.reporting import style, tables
from tttlab.reporting.curve_figures import learning_curves
from tttlab.reporting.groups import Collection, Group, collect
from tttlab.reporting.labels import differences
from tttlab.reporting.ranking import ranking
from tttlab.reporting.report import write_report
from tttlab.reporting.result_figures import sensitivity_figure
from tttlab.reporting.statistics import interval_of_mean
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store
from tttlab.training.checkpoints import EXACT, RATES


def group(finals, **varied):
    values = np.outer(finals, [0.5, 1.0])
    settings = {"agent": "qlearn", "opponent": "random", "window": "10"}
    curves = dict.fromkeys(RATES + EXACT, values)
    varied = {key: str(value) for key, value in varied.items()}
    return Group(
        settings | varied, np.arange(len(finals)), np.array([1, 10]), curves, varied=varied
    )


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_seeds_are_pooled_repeats_count_once_and_unfinished_runs_are_named(lab, cli):
    cli("-m", "agent.gamma=1,0.5", "seeds=3", *SMALL)
    cli("agent.gamma=1.0", "seed=2", "seeds=3", "episodes=200", "checkpoints=4")
    cli("agent.gamma=0.1", *SMALL)
    whole, _, overlapping, unfinished = runs_in(lab)
    query(lab, "UPDATE runs SET status = 'RUNNING' WHERE run_uuid = ?", unfinished.id)

    shown = cli("report", "--out", "out", "--metric", "win_rate")
    assert f"({unfinished.id[:8]}), which is RUNNING" in shown.err
    assert "1 repeated seed counted once" in shown.err
    rows = {row["configuration"]: row for row in summary(lab / "out")}
    assert {label: row["seeds"] for label, row in rows.items()} == {
        "agent.gamma=1": "5",
        "agent.gamma=0.5": "3",
    }
    finals = [
        *whole.curves.query("episode == 200")["win_rate"][:2],
        *overlapping.curves.query("episode == 200")["win_rate"],
    ]
    assert float(rows["agent.gamma=1"]["mean"]) == pytest.approx(np.mean(finals))
    figures = ("ranking", "sensitivity", "exact_curves", "windowed_curves", "outcome_shares")
    expected = {f"{name}.{kind}" for name in figures for kind in ("png", "pdf")}
    assert {file.name for file in (lab / "out").iterdir()} == expected | {
        "index.html",
        "summary.csv",
        "summary.tex",
    }
    assert len(runs_in(lab)) == 4

    store = open_store(resolve_address(None), writing=False)
    for condition, seeds in (
        ("agent.gamma=.5", [3]),
        ("agent.gamma=1.0,0.5", [3, 5]),
        (f"run={overlapping.id[:8]}", [3]),
    ):
        assert sorted(len(each.seeds) for each in collect(store, None, [condition]).groups) == seeds
    assert "Did you mean agent.gamma" in cli("report", "--filter", "agent.gama=1", code=2).err
    assert "0.1, 0.5, 1" in cli("report", "--filter", "agent.gamma=7", code=2).err
    for name in ("nothing", "Default"):
        assert "These have runs: tttlab" in cli("report", "--experiment", name, code=2).err
    assert len(list(store.runs(list(store.experiments().values()), page=1))) == 4


def test_an_edited_class_is_another_configuration(lab, cli):
    for pick in (0, 4):
        code = f"import tttlab\nclass P(tttlab.Player):\n def field(self, board): return {pick}"
        (lab / "mine.py").write_text(code)
        cli(
            "agent=python", "agent.source=mine.py:P", "episodes=5", "agent.samples=2", "resume=true"
        )
    groups = collect(open_store(resolve_address(None), writing=False), None).groups
    assert [list(each.varied) for each in groups] == [["agent.code"], ["agent.code"]]


def test_labels_hold_just_what_differs():
    common = {"opponent": "random", "seat": "first"}
    assert differences(
        [
            {"agent": "qlearn", "agent.alpha": "0.1", "agent.ties": "random"} | common,
            {"agent": "qlearn", "agent.alpha": "0.3", "agent.ties": "random"} | common,
            {"agent": "score", "agent.ties": "lowest"} | common,
        ]
    ) == [
        {"agent": "qlearn", "agent.alpha": "0.1"},
        {"agent": "qlearn", "agent.alpha": "0.3"},
        {"agent": "score"},
    ]


def test_the_interval_of_the_mean_is_the_normal_one_for_many_seeds():
    values = np.random.default_rng(0).normal(size=400)
    half = 1.96 * values.std() / 20
    assert interval_of_mean(values) == pytest.approx(
        [values.mean() - half, values.mean() + half], abs=0.1 * half
    )


def test_the_ranking_says_what_is_within_noise():
    noise = np.linspace(-0.05, 0.05, 20)
    groups = [
        group(0.5 + noise, a=1),
        group(0.805 + noise, a=2),
        group(0.8 + noise, a=3),
        group([0.2, 0.21], a=4),
        group([0.1], a=5),
    ]
    ranked = ranking(groups)
    assert [(each.group.varied["a"], each.verdict) for each in ranked] == [
        ("2", "best"),
        ("3", "within noise"),
        ("1", "worse"),
        ("4", "too few seeds to tell"),
        ("5", "too few seeds to tell"),
    ]
    assert ranked[2].difference == pytest.approx(-0.305)
    assert ranked[-1].interval is None
    assert ranking(groups, "loss_rate")[0].group.varied == {"a": "5"}


def test_a_band_says_what_it_is_and_one_seed_gets_none():
    for finals, bands, note in (
        ([0.5], 0, "One seed"),
        ([0.4, 0.5, 0.6], 1, "interval of the mean over 3 seeds"),
    ):
        with style.styled():
            figure = learning_curves(ranking([group(finals)]), ["win_rate"])
        assert len(figure.axes[0].collections) == bands
        assert note in figure.legends[0].get_title().get_text()


def test_one_numeric_setting_gets_a_curve_and_two_get_a_heat_map():
    curve = sensitivity_figure(ranking([group([a / 10], a=a) for a in (3, 1, 2)]), "")
    assert curve.axes[0].lines[0].get_xydata().tolist() == [[1, 0.1], [2, 0.2], [3, 0.3]]
    grid = [group([a / 10 + b / 100], a=a, b=b) for a in (1, 2) for b in (2, 10)]
    heat = sensitivity_figure(ranking(grid), "").axes[0].images[0].get_array()
    assert heat.ravel().tolist() == pytest.approx([0.12, 0.2, 0.22, 0.3])
    assert sensitivity_figure(ranking([group([0.5], a=name) for name in "xy"]), "") is None


def test_users_text_stays_text_in_every_file(tmp_path):
    names = ["<b>", "=1+1", "$x_1", "$\\frac{$", "größe", "_50%"]
    groups = [group([0.5, 0.6], name=name) for name in names]
    page = write_report(Collection("<i>", groups, 6, ["<u>"]), ranking(groups), "it", tmp_path)
    text = page.read_text("utf-8")
    assert all(html.escape(name) in text for name in names)
    assert not any(tag in text for tag in ("<b>", "<i>", "<u>", "http"))
    assert {row["name"] for row in summary(tmp_path)} == {"'=1+1", *names} - {"=1+1"}
    latex = tables.latex_table(ranking(groups), "it")
    for escaped in (
        r"\textless{}b\textgreater{}",
        r"\$x\_1",
        r"\$\textbackslash{}frac\{\$",
        "größe",
        r"\_50\%",
    ):
        assert escaped in latex
