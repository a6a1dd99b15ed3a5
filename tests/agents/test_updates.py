"""Each rule's update, worked by hand on this game, which X wins:

X X X      X takes 0, 1, 2
O O .      O takes 3, 4
. . .
"""

import numpy as np
import pytest
from support import after, game_of

import tttlab
from tttlab.agents.interface import Clock
from tttlab.agents.proof_numbers import SAFE, WINS
from tttlab.agents.schedules import new_alpha, new_epsilon
from tttlab.agents.table import rank_all
from tttlab.course.tictactoe import LEGAL

X_WINS = [0, 3, 1, 4, 2]
DRAWN = [4, 0, 8, 2, 1, 7, 6, 3, 5]
START, SECOND_TURN, THIRD_TURN = after(), after(0, 3), after(0, 3, 1, 4)
HALVES = {"alpha": 0.5, "gamma": 0.9}


def teach(agent, moves, seat, times=1, **rewards):
    for _ in range(times):
        agent.learn(game_of(moves, seat, **rewards), np.random.default_rng(0))


def test_qlearn_passes_a_win_back_one_step_a_game():
    agent = tttlab.qlearn(**HALVES)
    values = agent.q.table.values
    teach(agent, X_WINS, 0)
    assert (values[THIRD_TURN, 2], values[SECOND_TURN, 1]) == (0.5, 0)
    teach(agent, X_WINS, 0)
    assert (values[THIRD_TURN, 2], values[SECOND_TURN, 1]) == (0.75, 0.5 * 0.9 * 0.5)
    assert np.count_nonzero(values) == 2


def test_a_loser_learns_of_its_loss():
    agent = tttlab.qlearn(**HALVES)
    teach(agent, X_WINS, 1, step=0.2)
    assert agent.q.table.values[after(0, 3, 1), 4] == -0.5
    assert agent.q.table.values[after(0), 3] == 0.1


def test_an_invalid_move_gives_each_player_its_reward():
    agent = tttlab.qlearn(**HALVES)
    for seat in (0, 1):
        teach(agent, [4, 4], seat, opponent_invalid=3)
    assert (agent.q.table.values[START, 4], agent.q.table.values[after(4), 4]) == (1.5, -5)


@pytest.mark.parametrize(("masked", "future"), [(True, -1), (False, 2)])
def test_masking_keeps_taken_fields_out_of_the_target(masked, future):
    agent = tttlab.qlearn(**HALVES, initial_value=2, mask_illegal=masked)
    for move in np.flatnonzero(LEGAL[SECOND_TURN]):
        agent.q.table.store(SECOND_TURN, move, -1.0, 0)
    teach(agent, X_WINS, 0)
    assert agent.q.table.values[START, 0] == pytest.approx(2 + 0.5 * (0.9 * future - 2))


@pytest.mark.parametrize(
    ("factory", "future"),
    [
        (tttlab.qlearn, 0.8),
        (tttlab.sarsa, -0.1),
        (tttlab.expected_sarsa, 0.7 * 0.8 + 0.3 * (0.8 - 0.1) / 7),
    ],
)
def test_the_q_family_differs_only_in_its_target(factory, future):
    agent = factory(**HALVES, epsilon=0.3, mask_illegal=True)
    agent.q.table.store(SECOND_TURN, 1, -0.1, 0)  # the move that is made
    agent.q.table.store(SECOND_TURN, 8, 0.8, 0)  # the best one
    teach(agent, X_WINS, 0)
    assert agent.q.table.values[START, 0] == pytest.approx(0.5 * 0.9 * future)


@pytest.mark.parametrize(
    ("coin", "a", "b"), [(0.1, 0.5 * 0.9 * 0.2, 0), (0.9, 0, 0.5 * 0.9 * -0.4)]
)
def test_double_q_values_the_choice_of_one_table_with_the_other(coin, a, b):
    class Coin:
        def random(self):
            return coin

    agent = tttlab.double_q(**HALVES)
    for table, for_eight, for_seven in ((agent.a, 1.0, -0.4), (agent.b, 0.2, 0.6)):
        table.store(SECOND_TURN, 8, for_eight, 0)
        table.store(SECOND_TURN, 7, for_seven, 0)
    agent.learn(game_of(X_WINS, 0), Coin())
    learned = [table.values[START, 0] for table in (agent.a, agent.b, agent.q.table)]
    assert learned == pytest.approx([a, b, (a + b) / 2])


def test_score_adds_the_final_reward_to_every_position_that_it_made():
    agent = tttlab.score()
    teach(agent, X_WINS, 0, times=2, win=3)
    teach(agent, X_WINS, 1)
    scores = agent.scores.values
    assert [scores[START, 0], scores[SECOND_TURN, 1], scores[THIRD_TURN, 2]] == [6, 6, 6]
    assert [scores[after(0), 3], scores[after(0, 3, 1), 4]] == [-1, -1]
    assert scores[after(1, 3), 0] == 6  # another way to the same position
    assert agent.act(after(0), Clock(0, 1), np.random.default_rng()) == 1  # lowest of the ties


def test_td_does_not_learn_across_an_exploratory_move():
    agent = tttlab.td(**HALVES)
    table = agent.v.table
    table.store(SECOND_TURN, 1, 0.4, 0)
    table.store(THIRD_TURN, 8, 0.7, 0)  # so that taking 2 there is exploratory
    teach(agent, X_WINS, 0)
    learned = [table.values[START, 0], table.values[SECOND_TURN, 1], table.values[THIRD_TURN, 2]]
    assert learned == pytest.approx([0.5 * 0.9 * 0.4, 0.4, 0.5])
    assert table.values[after(1, 3, 2, 4), 0] == 0.5


def test_menace_gains_three_beads_for_a_win_one_for_a_draw_and_loses_one_for_a_loss():
    agent = tttlab.menace()
    teach(agent, X_WINS, 0)
    teach(agent, DRAWN, 0)
    teach(agent, X_WINS, 1)
    assert agent.beads.values[START].tolist() == [7, 4, 7, 4, 5, 4, 7, 4, 7]
    assert agent.beads.values[after(0), 3] == 3
    agent.policy(policy := np.empty(LEGAL.shape))
    assert policy[START, [0, 1, 4]] == pytest.approx([7 / 16 / 4, 4 / 16 / 4, 5 / 16])


def test_menace_refills_an_empty_box():
    agent, box = tttlab.menace(), after(0, 3, 1)
    for move in np.flatnonzero(LEGAL[box]):
        agent.beads.store(box, move, float(move == 4), 0)
    teach(agent, X_WINS, 1)
    assert agent.beads.values[box, LEGAL[box]].tolist() == [1] * 6


def test_negamax_backs_up_only_what_the_game_proved():
    agent = tttlab.negamax()
    teach(agent, X_WINS, 0)
    bounds = [
        (agent.least.values[at, move], agent.most.values[at, move])
        for at, move in ((THIRD_TURN, 2), (after(0, 3, 1), 4), (SECOND_TURN, 1))
    ]
    assert bounds == [(1, 1), (-1, -1), (-1, 1)]
    untouched = LEGAL & (agent.least.values == -1) & (agent.most.values == 1)
    assert untouched[after(0, 3, 1), 5]  # it loses just as surely, but was never played


@pytest.mark.parametrize(
    "factory",
    [
        tttlab.qlearn,
        tttlab.sarsa,
        tttlab.expected_sarsa,
        tttlab.double_q,
        tttlab.td,
        tttlab.score,
        tttlab.menace,
        tttlab.negamax,
    ],
)
@pytest.mark.parametrize("symmetry", [True, False])
def test_symmetry_shares_what_is_learned_with_the_mirrored_game(factory, symmetry):
    agent = factory(symmetry=symmetry)
    agent.policy(before := np.empty(LEGAL.shape))
    teach(agent, X_WINS, 0)
    agent.policy(policy := np.empty(LEGAL.shape))
    mirrored = after(6, 3, 7, 4)
    assert (policy[mirrored, 8] > before[mirrored, 8]) == symmetry


def test_a_table_keeps_its_best_moves_in_step():
    table, rng = tttlab.score(symmetry=True).scores, np.random.default_rng(0)
    for position, move in rng.permutation(np.argwhere(LEGAL))[:200].tolist():
        table.store(position, move, float(rng.integers(-2, 3)), 1)
    best, greedy = table.best.copy(), table.greedy.copy()
    rank_all(table)
    assert (best == table.best).all()
    assert (greedy == table.greedy).all()


def test_schedules():
    assert [new_alpha("visits", 0.5).at_visit(n) for n in (1, 4)] == [1, 0.5]
    by_default, given = new_epsilon("linear", 1, 0.2, None), new_epsilon("linear", 1, 0, 10)
    assert [by_default.at(Clock(n, 100)) for n in (0, 40, 80, 99)] == pytest.approx(
        [1, 0.6, 0.2, 0.2]
    )
    assert given.at(Clock(5, 100)) == given.at(Clock(5, 10**6)) == 0.5
    agent = tttlab.qlearn(alpha_power=1)
    for win in (1, 2, 6):
        teach(agent, X_WINS, 0, win=win)
    assert agent.q.table.values[THIRD_TURN, 2] == pytest.approx(3)  # 1/n makes the plain mean


def test_epsilon_1_over_k_counts_games_from_one():
    epsilon = tttlab.qlearn(epsilon="1/k").q.epsilon
    assert [epsilon.at(Clock(played, 100)) for played in (0, 1, 9)] == [1, 0.5, 0.1]


def test_proof_numbers_count_the_games_that_a_claim_still_needs():
    agent = tttlab.proof_numbers(symmetry=False)
    teach(agent, X_WINS, 0)
    # O's last move is refuted. X's move before it has five more replies to refute, at one each.
    assert (agent.prove[THIRD_TURN, SAFE], agent.refute[THIRD_TURN, SAFE]) == (np.inf, 0)
    assert (agent.prove[after(0, 3, 1), WINS], agent.refute[after(0, 3, 1), WINS]) == (5, 1)
    # Another position leads there too, but it has not been in that one.
    assert agent.prove[after(0, 4, 1), WINS] == 1
    assert agent.cheapest(THIRD_TURN, SAFE) == 1 << 2
