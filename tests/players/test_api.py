import numpy as np
import pytest

import tttlab
from tttlab.course.tictactoe import RANDOM_POLICY

MOVES = tttlab.minimax().chances.argmax(axis=1)
POLICY = np.eye(9)[MOVES]


def test_arrays_of_fields_and_of_probabilities():
    assert np.array_equal(tttlab.as_policy(MOVES), POLICY)
    assert np.array_equal(tttlab.as_policy(MOVES.tolist()), POLICY)
    rounded = tttlab.as_policy(RANDOM_POLICY.astype(np.float32))
    assert np.abs(rounded.sum(axis=1) - 1).max() < 1e-12


def test_evaluate_gives_the_known_fractions():
    lucky = tttlab.evaluate("random")
    assert lucky["exploitability"].mean() == pytest.approx(116101 / 120960)
    lowest = tttlab.evaluate(tttlab.minimax(ties="lowest"))
    assert lowest["win"].tolist() == pytest.approx([191 / 192, 254 / 315])
    assert lowest["exploitability"].tolist() == [0, 0]
    against = tttlab.evaluate(RANDOM_POLICY, opponent=tttlab.load_policy("minimax"))
    assert against["loss"].tolist() == pytest.approx([2645 / 3402, 75257 / 77760])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tttlab.as_policy(np.zeros((3, 3))), r"shape \(4520, 9\)"),
        (lambda: tttlab.as_policy(POLICY * 2), "add up to 1"),
        (lambda: tttlab.as_policy(POLICY * np.nan), "add up to 1"),
        (lambda: tttlab.as_policy(MOVES + 1), "from 0 to 8"),
        (lambda: tttlab.as_policy([[1], [1, 2]]), "shape"),
        (lambda: tttlab.as_policy(None), "no function, dict or array"),
        (lambda: tttlab.load_policy(POLICY), "use as_policy"),
        (lambda: tttlab.load_policy("missing.py"), "missing.py cannot be read"),
        (lambda: tttlab.load_policy("latest", seed="one"), "seed must be"),
        (lambda: tttlab.load_policy("latest", sed=1), "Did you mean seed"),
        (lambda: tttlab.evaluate(POLICY, oponent=POLICY), "Did you mean opponent"),
    ],
    ids=range(11),
)
def test_bad_arguments_get_a_message(call, message):
    with pytest.raises(tttlab.InputError, match=message):
        call()
