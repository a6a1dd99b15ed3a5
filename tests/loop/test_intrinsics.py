from functools import cache

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tttlab.agents.estimates import epsilon_greedy
from tttlab.agents.table import new_table, write_and_rank
from tttlab.game.fieldsets import random_bits
from tttlab.game.rules import Rules
from tttlab.loop.compiler import compiled


def draw_in_many_ways(rng, out):
    for row in out:
        row[0] = rng.random()
        row[1] = rng.binomial(7, 0.5)
        row[2] = rng.random(dtype=np.float32)  # it leaves half a word for the next such draw
        row[3] = rng.normal(0.0, 1.0)
        row[4] = random_bits(rng)


@pytest.mark.parametrize("bits", [np.random.SFC64, np.random.PCG64])
def test_a_compiled_rule_draws_what_numpy_draws(bits):
    ours, numpys = (np.random.Generator(bits(3)) for _ in range(2))
    drawn, expected = np.empty((2, 500, 5))
    compiled(draw_in_many_ways, ours, drawn)(ours, drawn)
    draw_in_many_ways(numpys, expected)
    assert drawn == pytest.approx(expected, rel=1e-12)
    assert (drawn[:, [0, 4]] == expected[:, [0, 4]]).all()
    assert ours.random() == numpys.random()


def test_the_generator_fits_a_helper_that_names_its_types():
    rng = np.random.Generator(np.random.SFC64(3))
    helper = numba.njit(numba.float64(numba.typeof(rng)))(lambda rng: rng.random())
    drawn = compiled(lambda rng: helper(rng), rng)(rng)
    assert drawn == np.random.Generator(np.random.SFC64(3)).random()


def ranked(game, values, position, move, value):
    return write_and_rank(game, values, position, move, value)


@cache
def vectorised(game):
    return compiled(ranked, game, np.zeros((3, game.moves)), 0, 0, 0.0)


VALUES = st.sampled_from([0.0, 1.0, -1.0, -np.inf, np.nan]) | st.floats()


@pytest.mark.parametrize(
    "moves", [9, *(pytest.param(n, marks=pytest.mark.slow) for n in (3, 4, 5, 6, 7, 12, 16))]
)
@given(data=st.data(), value=VALUES)
def test_ranking_with_vectors_equals_the_plain_form(moves, data, value):
    game, move = Rules(1, moves), data.draw(st.integers(0, moves - 1))
    row = data.draw(st.lists(VALUES, min_size=moves, max_size=moves))
    fast, plain = (np.array([[9.0] * moves, row, [9.0] * moves]) for _ in range(2))
    results = [vectorised(game)(game, fast, 1, move, value), ranked(game, plain, 1, move, value)]
    assert np.array_equal(*results, equal_nan=True)
    assert np.array_equal(fast, plain, equal_nan=True)


def store_and_choose(table, positions, rng):
    table.store(positions[0], positions[1], 1, 1)
    return epsilon_greedy(table, positions[0], 0.0, rng)


def test_a_rule_may_pass_any_kind_of_whole_number():
    rng = np.random.Generator(np.random.SFC64(3))
    arguments = (new_table(), np.array([0, 7], np.uint16), rng)
    assert compiled(store_and_choose, *arguments)(*arguments) == 7
