"""`report` and `load_curves`, from stored runs."""

import csv
import re

import numpy as np
import pytest
from support import SMALL, query, runs_in

import tttlab
from tttlab.course.tictactoe import RANDOM_POLICY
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
        "explorers",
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
    assert len(list(store.runs(page=1))) == 4


def test_an_edited_class_is_another_configuration(lab, cli):
    for pick in (0, 4):
        code = f"import tttlab\nclass P(tttlab.Player):\n def field(self, board): return {pick}"
        (lab / "mine.py").write_text(code)
        cli(
            "agent=python", "agent.source=mine.py:P", "episodes=5", "agent.samples=2", "resume=true"
        )
    groups = collect(open_store(resolve_address(None), writing=False), None).groups
    assert [list(each.telling) for each in groups] == [["agent.code"], ["agent.code"]]


def test_load_curves_gives_every_row_with_typed_settings(lab, cli):
    cli("-m", "agent.alpha=0.5,visits", "agent.symmetry=true", "seeds=2", *SMALL)
    cli("agent=random", *SMALL)
    curves = tttlab.load_curves("tttlab", lab / "mlflow.db")
    for run in runs_in(lab):
        own = curves[curves["run"] == run.id].reset_index(drop=True)
        assert own[run.curves.columns].equals(run.curves)
    assert list(curves)[:3] == ["run", "seed", "episode"]
    assert [curves[key].dtype.kind for key in ("episodes", "agent.gamma", "agent.symmetry")] == [
        *"ifb"
    ]
    assert curves["agent.alpha"].tolist() == [0.5] * 4 + ["visits"] * 4 + [None] * 2
    assert curves["rewards.win"].dtype == float
    assert len(curves.groupby("agent.alpha")["exact/win"].mean()) == 2
    assert len(curves[curves["agent.symmetry"]]) == 8
    with pytest.raises(tttlab.InputError, match="Did you mean tttlab"):
        tttlab.load_curves("ttlab")


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("tttlab.reporting.report._figures", lambda analysis: [])


@pytest.mark.usefixtures("no_figures")
def test_a_damaged_run_is_named_and_not_used(lab, cli):
    cli("-m", "agent.gamma=0.1,0.5,0.9", *SMALL)
    first, second, _ = runs_in(lab)
    assert "Head to head" in cli("report").out

    for file in (first.artifacts / "curves.parquet", second.artifacts / "agents/agent-seed0.npz"):
        content = bytearray(file.read_bytes())
        content[len(content) // 8] ^= 1
        file.write_bytes(content)
    shown = cli("report")
    assert [row["agent.gamma"] for row in summary(lab / "report")].count("0.1") == 0
    assert "Head to head" not in shown.out
    for text in (
        shown.err,
        *((lab / "report" / f).read_text() for f in ("index.html", "summary.tex")),
    ):
        assert first.id[:8] in text
        assert second.id[:8] in text
    with pytest.warns(UserWarning, match=f"Left out.*{first.id[:8]}"):
        assert first.id not in set(tttlab.load_curves()["run"])


@pytest.mark.usefixtures("no_figures")
def test_a_run_with_none_of_the_later_metrics_ranks_beside_a_new_one(lab, cli):
    cli("-m", "agent=minimax,random", *SMALL)
    _, old = runs_in(lab)
    query(lab, "DELETE FROM tags WHERE key = 'tttlab.digests'")
    stripped = old.timed_curves.drop(columns=["exact/win", "exact/exploitability"])
    stripped.to_parquet(old.artifacts / "curves.parquet")

    assert "87.3 / 0" in cli("report", "--reach", "80%").out  # 75257/77760, 2645/3402
    perfect, random = summary(lab / "report")
    assert float(random["mean"]) == pytest.approx((737 / 1260 + 121 / 420) / 2)
    assert (perfect["reach"], random["reach"]) == ("100.0", "inf")
    assert (perfect["exact/exploitability"], random["exact/exploitability"]) == ("0.0", "")
    shown = cli("report", "--metric", "exact/exploitability")
    assert "Left out: random, which has no exact/exploitability" in shown.err


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_a_baseline_may_be_any_run_and_a_given_name_is_its_label(lab, cli):
    cli("agent=random", "seeds=5", "tracking.run_name=Chance", "tracking.experiment=other", *SMALL)
    cli("-m", "agent=minimax,score", "seeds=5", *SMALL)
    shown = cli("report", "--baseline", "Chance")
    assert "The baseline, Chance" in shown.err
    perfect, _, chance = summary(lab / "report")
    assert (perfect["verdict"], chance["verdict"]) == ("better", "baseline")
    assert chance["configuration"] == "Chance"
    gap = (75257 / 77760 + 2645 / 3402 - 737 / 1260 - 121 / 420) / 2
    assert float(perfect["difference"]) == pytest.approx(gap)

    score = runs_in(lab)[-1]
    query(lab, "UPDATE runs SET name = 'Renamed' WHERE run_uuid = ?", score.id)
    shown = cli("report", "--baseline", score.id[:8])
    assert "The baseline" not in shown.err
    assert "2. Renamed" in shown.out
    assert [row["verdict"] for row in summary(lab / "report")][1] == "baseline"
    assert "Did you mean Chance" in cli("report", "--baseline", "Chanse", code=2).err
    query(lab, "UPDATE runs SET status = 'FAILED' WHERE run_uuid = ?", score.id)
    assert "unfinished" in cli("report", "--baseline", score.id, code=2).err


@pytest.mark.usefixtures("no_figures")
def test_the_name_of_a_loop_with_several_seeds_is_a_baseline(lab, cli):
    def loop(name, seed, **params):
        with tttlab.track(name, params, seed) as run:
            run.checkpoint(1, RANDOM_POLICY)

    for name, seed in (("mine", 0), ("mine", 1), ("other", 0)):
        loop(name, seed)
    cli("report", "--baseline", "mine")
    rows = [row for row in summary(lab / "report") if row["verdict"] == "baseline"]
    assert [(row["agent"], row["seeds"]) for row in rows] == [("mine", "2")]
    loop("mine", 0, rate=2)
    assert "different settings" in cli("report", "--baseline", "mine", code=2).err


@pytest.mark.parametrize("value", ["90", "0,9", "nan", "-0.1", "", "ninety", "9%0"])
def test_a_goal_that_is_no_share_is_refused(cli, value):
    assert "such as 0.9 or 90%" in cli("report", f"--reach={value}", code=2).err


@pytest.mark.slow
def test_runs_of_ones_own_loop_rank_beside_built_in_agents(lab, cli):
    cli("agent=random", *SMALL)
    for seed, last in ((7, 500), (2**40, 530)):
        with tttlab.track("mine", {"lr": 1e-5, "episode": "x", "window": "wide"}, seed) as run:
            run.checkpoint(0, RANDOM_POLICY)
            run.checkpoint(last - 400, RANDOM_POLICY, ["win", "loss"] * (seed == 7))
            run.checkpoint(last, tttlab.minimax().chances, ["win"], metrics={"loss": 2.5})
    query(lab, "UPDATE tags SET value = run_uuid WHERE key = 'tttlab.loop'")

    shown = cli("report", "--reach", "0.8")
    assert "end after 500 to 530 episodes" in shown.err
    assert "pools runs from 2 versions of its loop" in shown.err
    assert "87.3 / 0" in shown.out
    mine, built_in = summary(lab / "report")
    assert (mine["agent"], mine["seeds"], mine["reach_seeds"]) == ("mine", "2", "2")
    assert float(mine["mean"]) == pytest.approx((75257 / 77760 + 2645 / 3402) / 2)
    assert built_in["agent"] == "random"
    assert re.search(
        r"Final +Exploitability\n.*\n1. mine.* 2.5 ", cli("report", "--metric", "loss").out
    )
    with pytest.warns(UserWarning, match="mine"):
        own = tttlab.load_curves().query("agent == 'mine'")
    assert own["episode"].tolist() == [0, 100, 500, 0, 130, 530]
    assert own["win_rate"].isna().tolist() == [True, False, False, True, True, False]
    assert (set(own["lr"]), set(own["params.episode"])) == ({1e-5}, {"x"})


@pytest.mark.usefixtures("no_figures")
def test_a_loss_that_went_to_nan_is_not_ranked_and_one_seed_names_no_mean(lab, cli):
    for seed in range(2):
        for name, losses in {"diverges": [0.1, np.nan], "healthy": [0.9, 0.3]}.items():
            with tttlab.track(name, seed=seed) as run:
                for episodes, loss in enumerate(losses, 1):
                    run.checkpoint(episodes, RANDOM_POLICY, metrics={"loss": loss})
    query(lab, "UPDATE runs SET name = 'lucky' WHERE run_uuid = ?", run.id)
    shown = cli("report", "--metric", "loss")
    assert "diverges, whose loss ended as NaN" in shown.err
    assert [row["configuration"] for row in summary(lab / "report")] == ["agent=healthy"]
    cli("report")
    assert {row["agent"]: row["loss"] for row in summary(lab / "report")}["diverges"] == "nan"
