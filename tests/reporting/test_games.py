"""Reports on several games."""

import csv
import io

import numpy as np
import pytest
from support import SMALL, runs_in

import tttlab
from tttlab.game.rules import MARKS_GAMES, TICTACTOE
from tttlab.reporting.analysis import analyse
from tttlab.reporting.exports import csv_table
from tttlab.reporting.groups import Collection, label
from tttlab.reporting.overview import overview_table

NOISE = np.linspace(-0.05, 0.05, 20)
MISERE = MARKS_GAMES["misere"]


@pytest.fixture
def on_both(group):
    """The analyses of configurations a=0, a=1 and so on, from their means on two games."""

    def make(ordinary, misere):
        groups = [
            group(mean + NOISE, game=game, a=n, rate=game.misere)
            for game, means in ((TICTACTOE, ordinary), (MISERE, misere))
            for n, mean in enumerate(means)
        ]
        label(groups)
        return analyse(Collection("tttlab", groups, []))

    return make


def test_ranks_count_within_each_game(on_both):
    analyses = on_both([0.2, 0.4, 0.1], [0.9, 0.7])
    rows = csv.DictReader(io.StringIO(csv_table(analyses).lstrip("\N{BYTE ORDER MARK}")))
    assert [(row["game"], row["rank"], row["a"]) for row in rows] == [
        *(("tictactoe", "1", "1"), ("tictactoe", "2", "0"), ("tictactoe", "3", "2")),
        *(("misere", "1", "0"), ("misere", "2", "1")),
    ]
    table = overview_table(analyses)
    assert table.names == ["a=1", "a=0", "a=2"]
    assert table.columns["misere"] == [["2: 70.00", "worse"], ["1: 90.00", "best"], ["–"]]
    assert table.notes[-1] == "From game to game, rate also changes."


@pytest.mark.parametrize(
    ("misere", "conclusion"),
    [
        ([0.5, 0.3], "is the same on every game"),
        ([0.5, 0.501], "no pair is shown to swap"),
        ([0.3, 0.5], "does not hold: a=0 is better than a=1 on tictactoe, and worse on misere"),
        ([0.5, 0.5], "some tie"),
        ([0.3], "no order to compare"),
    ],
)
def test_only_a_reversal_beyond_noise_breaks_the_order(on_both, misere, conclusion):
    assert conclusion in overview_table(on_both([0.9, 0.7], misere)).notes[0]


@pytest.mark.slow
def test_each_game_gets_its_own_part_ceilings_and_duels(lab, cli, page):
    cli("-m", "game=tictactoe,misere", "agent=minimax,random", "seeds=5", *SMALL)
    shown = cli("report", "--baseline", runs_in(lab)[1].id).out
    assert "The order is the same on every game" in shown
    assert shown.count("Gap to 2") == shown.count("Head to head") == 2
    with (lab / "report/summary.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["verdict"] for row in rows] == ["better", "baseline"] * 2
    assert float(rows[3]["exact/first/win"]) == pytest.approx(121 / 420)
    # Against random, a duel is the exact win rate.
    assert f"{100 * float(rows[2]['mean']):.1f} / 0" in shown.partition("== misere")[2]

    page.goto((lab / "report/index.html").as_uri())
    assert page.locator("h2").all_inner_texts() == ["tictactoe", "misere"]
    assert page.locator("thead").first.inner_text().split()[1:] == ["tictactoe", "misere"]
    for name in ("games.pdf", "summary.tex", "misere/ranking.pdf", "tictactoe/summary.tex"):
        assert (lab / "report" / name).is_file()

    assert set(tttlab.load_curves()["game"]) == {"tictactoe", "misere"}
    assert "misere" not in cli("report", "--filter", "game=tictactoe").out
    assert not (lab / "report/games.pdf").exists()
    assert not (lab / "report/misere").exists()
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    assert "minimax" in page.locator("dd").first.inner_text()
    box = page.locator(".verdict").first.bounding_box()
    assert box["x"] + box["width"] <= 360
    page.get_by_text("play against it").first.click()
    page.get_by_text("No game beats it").wait_for()
