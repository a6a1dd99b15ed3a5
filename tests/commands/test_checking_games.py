import json

import numpy as np
import pytest

import tttlab

NARROW = tttlab.Rules(2, 4, 3)
GRAVITY = "3x3_line3_gravity"


def test_each_seat_is_judged_against_the_games_value(cli):
    game = ["--game", "connect_three"]
    perfect = json.loads(cli("check", "minimax", *game, "--json", "--require-unbeatable").out)
    first, second = perfect["first"], perfect["second"]
    assert (perfect["game"], perfect["exploitability"]) == ("connect_three", 0)
    assert (first["value"], first["optimal"], first["win"]) == (1, True, pytest.approx(1))
    assert (second["value"], second["optimal"], second["unbeatable"]) == (-1, True, False)
    assert (second["mistakes"], second["refutation"]) == ([], None)


@pytest.mark.slow
def test_a_won_seat_is_refuted_and_a_lost_one_is_named(cli):
    shown = cli("check", "random", "--game", "connect_three", "--require-unbeatable", code=1)
    for text in ("62.32%", "wins by force, but it can be stopped", "lost by force", "[X]"):
        assert text in shown.out
    assert "Not proven optimal in the first seat." in shown.err


def test_a_policy_table_of_another_game_is_exported_checked_and_played(cli):
    cli("export", "minimax", "--game", "2x4_line3", "--out", "perfect.csv")
    assert "needs --game" in cli("check", "perfect.csv", code=2).err
    graded = json.loads(cli("check", "perfect.csv", "--game", "2x4_line3", "--json").out)
    expected = tttlab.evaluate(tttlab.minimax(game=NARROW))
    assert [graded[seat]["win"] for seat in expected.index] == pytest.approx(
        expected["win"].tolist()
    )
    assert expected["optimal"].all()
    played = cli("play", "random", "--game", GRAVITY, "--values", stdin="7\n1\n")
    assert "That is no column" in played.err
    assert "The agent takes" in played.out


def test_arrays_and_names_take_the_game_that_is_given():
    lucky = tttlab.evaluate("random", game="misere").loc["first"]
    assert (lucky["win"], lucky["draw"]) == pytest.approx((121 / 420, 8 / 63))
    moves = NARROW.masks.argmax(axis=1)
    assert np.array_equal(tttlab.as_policy(moves, game=NARROW).argmax(axis=1), moves)
    assert tttlab.evaluate(moves, tttlab.minimax(game=NARROW))["win"].tolist() == [0, 0]


def test_games_are_never_mixed(cli):
    with pytest.raises(tttlab.InputError, match=r"plays tictactoe, and .* plays misere"):
        tttlab.evaluate(tttlab.minimax(game="misere"), tttlab.minimax())
    assert "Did you mean misere" in cli("check", "random", "--game", "misre", code=2).err


@pytest.mark.slow
def test_a_run_knows_its_game_and_lends_it_to_others(lab, cli):
    cli("game=misere", "episodes=2000", "checkpoints=[]")
    own = json.loads(cli("check", "latest", "--against", "minimax", "--json").out)
    assert (own["game"], own["first"]["against"]["win"]) == ("misere", 0)
    assert json.loads(cli("check", "random", "--game", "latest", "--json").out)["game"] == "misere"
    assert "plays misere" in cli("check", "latest", "--game", "tictactoe", code=2).err
