import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tttlab.agents.estimates import epsilon_greedy
from tttlab.agents.table import new_table, write_and_rank
from tttlab.game.fieldsets import random_bits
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


@pytest.fixture(scope="module")
def vectorised():
    return compiled(lambda v, p, m, x: write_and_rank(v, p, m, x), np.zeros((3, 9)), 0, 0, 0.0)


VALUES = st.sampled_from([0.0, 1.0, -1.0, -np.inf, np.nan]) | st.floats()


@given(row=st.lists(VALUES, min_size=9, max_size=9), move=st.integers(0, 8), value=VALUES)
def test_ranking_with_vectors_equals_the_plain_form(vectorised, row, move, value):
    fast, plain = (np.array([[9.0] * 9, row, [9.0] * 9]) for _ in range(2))
    results = [vectorised(fast, 1, move, value), write_and_rank(plain, 1, move, value)]
    assert np.array_equal(*results, equal_nan=True)
    assert np.array_equal(fast, plain, equal_nan=True)


def store_and_choose(table, positions, rng):
    table.store(positions[0], positions[1], 1, 1)
    return epsilon_greedy(table, positions[0], 0.0, rng)


def test_a_rule_may_pass_any_kind_of_whole_number():
    rng = np.random.Generator(np.random.SFC64(3))
    arguments = (new_table(), np.array([0, 7], np.uint16), rng)
    assert compiled(store_and_choose, *arguments)(*arguments) == 7
