import json

import numpy as np
import pytest
from support import SMALL, query, runs_in

import tttlab
from tttlab.course.tictactoe import ALL_BOARDS, LEGAL
from tttlab.exact.search import turns_reached
from tttlab.game.rules import TICTACTOE


def write_moves(path, moves, seats=(0, 1)):
    policy = np.eye(9)[moves]
    rows = [
        f"{ALL_BOARDS[at]},{moves[at]}"
        for seat in seats
        for at in turns_reached(TICTACTOE, policy, seat)
    ]
    path.write_text("\n".join(["board,move", *rows]))
    return path


def test_minimax_is_unbeatable_and_random_is_not(cli):
    perfect = json.loads(cli("check", "minimax", "--json", "--require-unbeatable").out)
    for seat in ("first", "second"):
        assert (
            perfect[seat]["unbeatable"],
            perfect[seat]["losing_line"],
            perfect[seat]["mistakes"],
        ) == (True, None, [])
        assert perfect[seat]["against_minimax"]["draw"] == pytest.approx(1)
    shown = cli("check", "random", "--require-unbeatable", code=1).out
    assert "loses" in shown
    assert "[O]" in shown
    assert "must sometimes lose" in shown


def test_export_then_check_gives_that_seeds_own_metrics(lab, cli):
    cli("episodes=5000", "checkpoints=[]", "seed=3", "seeds=2")
    (run,) = runs_in(lab)
    cli("export", run.id[:6], "--seed", 4, "--out", "out/policy.csv")
    assert (
        (lab / "out/policy.csv")
        .read_text()
        .startswith("board,p0,p1,p2,p3,p4,p5,p6,p7,p8\n.........,")
    )
    graded, own = json.loads(cli("check", "out/policy.csv", "--json").out), run.curves.iloc[-1]
    for seat in ("first", "second"):
        for outcome in ("win", "draw", "loss", "invalid"):
            assert graded[seat][outcome] == pytest.approx(own[f"exact/{seat}/{outcome}"], abs=1e-12)


def test_a_table_for_one_seat_is_graded_and_played_there(cli, tmp_path):
    table = write_moves(tmp_path / "bot.csv", tttlab.minimax().chances.argmax(axis=1), seats=[0])
    left_out = cli("check", table, "--require-unbeatable", code=1).err
    assert "Not proven unbeatable in the second seat" in left_out
    graded = json.loads(
        cli("check", table, "--json", "--require-unbeatable", "--seats", "first").out
    )
    assert (graded["first"]["win"], graded["second"]) == (pytest.approx(191 / 192), None)
    assert "You are O" in cli("play", table).out
    assert "--seat second" in cli("play", table, "--seat", "first", code=2).err


def test_a_run_is_found_by_id_prefix_or_name_and_never_guessed(lab, cli):
    for line in (["agent=random"], ["agent=random"], ["agent=minimax"]):
        cli(*line, *SMALL)
    first, twin, other = runs_in(lab)
    for reference, run in (
        (first.id, first),
        (twin.id[:9], twin),
        (other.name, other),
        ("latest", other),
    ):
        assert run.id[:8] in cli("check", reference).out
    assert "fits 2 runs" in cli("check", first.name, code=2).err
    assert "holds no run" in cli("check", "x' OR '1'='1", code=2).err

    (other.artifacts / "agents/agent-seed0.npz").write_bytes(b"PK")
    assert "is damaged" in cli("play", "latest", code=2).err
    query(lab, "UPDATE tags SET value = '4' WHERE key = 'tttlab.format'")
    assert "Upgrade tttlab" in cli("check", first.id, code=2).err


def test_play_asks_again_keeps_score_and_leaves_cleanly(cli, tmp_path):
    table = write_moves(tmp_path / "lowest.csv", LEGAL.argmax(axis=1))
    shown = cli("play", table, stdin="3\nx\n\n0\n9\n4\n5\nv\n8\n7\n5\n2\n")
    assert shown.err.count("That is no field") == 3
    assert "Field 0 is taken" in shown.err
    assert "You win. Score: you 1, agent 0, draws 0." in shown.out
    assert "The agent wins. Score: you 1, agent 1, draws 0." in shown.out
    assert "its choices" in shown.out


def test_play_shows_an_invalid_move_as_such(cli, tmp_path):
    table = write_moves(tmp_path / "centre.csv", np.full(len(LEGAL), 4))
    shown = cli("play", table, "--seat", "second", stdin="0\nq\n").out
    assert "Invalid move: the agent chose field 4, which is taken." in shown
    assert "you 0, agent 0, draws 0, invalid moves by the agent 1" in shown


def test_export_writes_csv_under_no_other_name(cli, tmp_path):
    assert "a.csv" in cli("export", "minimax", "--out", "a.json", code=2).err
    assert not list(tmp_path.iterdir())


def test_every_mistake_is_counted(lab, cli):
    cli("agent.alpha=0.1", "opponent=score", "episodes=30000", "seed=3", "checkpoints=[]")
    assert json.loads(cli("check", "latest", "--json").out)["second"]["mistake_count"] == 13_925
