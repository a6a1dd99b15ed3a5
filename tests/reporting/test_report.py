"""`report` and `load_curves`, from stored runs."""

import csv

import numpy as np
import pytest
from support import SMALL, query, runs_in

from tttlab.reporting.groups import collect
from tttlab.tracking.address import resolve_address
from tttlab.tracking.store import open_store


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
    figures += ("exploitability_curves",)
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
