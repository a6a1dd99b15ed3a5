import numpy as np
import pytest
from support import after, board_after

import tttlab
from tttlab.agents.interface import Clock
from tttlab.agents.tree import ROOT
from tttlab.exact.search import turns_reached
from tttlab.game.rules import Rules
from tttlab.loop.compiler import compiled
from tttlab.training import sampling
from tttlab.training.snapshot import new_policy

RNG = np.random.Generator(np.random.SFC64(0))


def act(search, position, rng):
    return search.act(position, Clock(0, 1), rng)


def test_uct_follows_ucb1_where_every_move_ends_the_game_or_leaves_no_choice():
    # X O X
    # O X O   X wins at 8 or 6. After 7, both of O's replies leave X the other.
    # . . .
    search = tttlab.mcts(simulations=30)
    act(search, after(0, 1, 2, 3, 4, 5), np.random.default_rng(0))
    assert search.tree.visits[ROOT].tolist() == [0] * 6 + [10] * 3
    assert search.tree.mean[ROOT, 6:].tolist() == [1, 1, 1]

    # X O X
    # X O X   O wins at 7. After 8, X fills the board for a draw.
    # O . .
    act(search, after(0, 1, 2, 4, 3, 6, 5), np.random.default_rng(0))
    visits, means = {7: 1, 8: 1}, {7: 1.0, 8: 0.0}
    for total in range(3, 31):
        visits[max(visits, key=lambda m: means[m] + 2 * (np.log(total) / visits[m]) ** 0.5)] += 1
    assert search.tree.visits[ROOT, 7:].tolist() == [visits[7], visits[8]]


def test_alphazeros_search_finds_a_win_and_a_block_with_a_blank_network():
    agent, rng = tttlab.alphazero(simulations=200, hidden=1), np.random.default_rng(0)
    for moves, right in (((0, 3, 1, 4), 2), ((0, 4, 1), 2)):
        act(agent, after(*moves), rng)
        assert agent.searched[len(moves)].argmax() == right
        assert agent.searched[len(moves)].sum() == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "name", "lines"),
    [
        (
            Rules(),
            "tic_tac_toe",
            # A win, a block, the one reply to a corner, and an edge against two corners.
            {(0, 3, 1, 4): {2}, (0, 4, 1): {2}, (0,): {4}, (0, 4, 8): {1, 3, 5, 7}},
        ),
        # Neither search finds the one sound opening, which is the centre.
        (Rules(misere=True), "misere(game=tic_tac_toe())", {(4, 0): {8}, (4, 0, 8, 1): {7}}),
        (
            Rules(4, 4, 3, gravity=True),
            "connect_four(rows=4,columns=4,x_in_row=3)",
            {(0, 1, 0, 1): {0}, (0, 1, 0): {0}},
        ),
    ],
)
def test_the_search_agrees_with_openspiels(game, name, lines):
    pyspiel = pytest.importorskip("pyspiel")
    theirs, ours = pyspiel.load_game(name), tttlab.mcts(simulations=50_000, game=game)
    fast, rng = compiled(act, ours, 0, RNG), np.random.Generator(np.random.SFC64(0))

    def bot(simulations):
        play_out = pyspiel.RandomRolloutEvaluator(1, 0)
        return pyspiel.MCTSBot(theirs, play_out, 2.0, simulations, 1000, False, 0, False)

    for moves, right in lines.items():
        state = theirs.new_initial_state()
        for move in moves:
            state.apply_action(move)
        position = game.position_of(board_after(*state.history(), game=game))
        assert {fast(ours, position, rng), bot(50_000).step(state)} <= right

    # A short search spreads its visits as theirs does, whose count includes the root's. That holds
    # only far from the end: theirs stops exploring a move that ends the game.
    short, peer, shares = tttlab.mcts(simulations=100, game=game), bot(101), np.zeros((2, 9))
    for _ in range(500):
        fast(short, 0, rng)
        shares[0, : game.moves] += short.tree.visits[ROOT] / 100 / 500
        for child in peer.mcts_search(theirs.new_initial_state()).children:
            shares[1, child.action] += child.explore_count / 100 / 500
    assert shares[0] == pytest.approx(shares[1], abs=0.02)


@pytest.mark.slow
def test_a_search_is_asked_exactly_where_its_own_play_can_lead():
    graded = sampling.sampled(tttlab.mcts(simulations=20), np.random.Generator(np.random.SFC64(0)))
    graded.policy(policy := new_policy(Rules()))
    reached = {at for seat in (0, 1) for at in turns_reached(Rules(), policy, seat)}
    assert set(graded.asked) == reached
    assert len(reached) < len(policy)


@pytest.mark.slow
def test_the_estimate_is_labelled_and_matches_the_games_that_it_plays():
    curves = tttlab.train(tttlab.mcts(simulations=20), episodes=20_000, window=20_000, seeds=4)
    assert (curves["exact/estimated"] == 1).all()
    assert (curves.groupby("seed")["exact/win"].nunique() == 1).all()
    last = curves[curves["episode"] == 20_000]
    assert last["exact/win"].nunique() == 4
    assert last["exact/win"].mean() == pytest.approx(last["win_rate"].mean(), abs=0.01)


@pytest.mark.slow
def test_a_grade_that_would_cost_too_much_is_refused_and_an_opponent_is_never_asked(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SIMULATIONS", 1000)
    with pytest.raises(tttlab.InputError, match=r"Lower agent\.simulations"):
        tttlab.train(tttlab.mcts(), episodes=1)
    assert "exact/estimated" not in tttlab.train(tttlab.random(), tttlab.mcts(), episodes=1)
