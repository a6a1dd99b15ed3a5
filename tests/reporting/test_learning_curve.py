import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from tttlab.game.rules import TICTACTOE
from tttlab.reporting.learning_curve import save_learning_curve
from tttlab.reporting.style import OUTCOME_COLOURS
from tttlab.training.checkpoints import EXACT, RATES


def curves(wins, episodes=(10, 100, 1000), metrics=RATES + EXACT):
    """A seed for each of `wins`, which stays at that share."""
    rows = [(seed, episode, win) for seed, win in enumerate(wins) for episode in episodes]
    frame = pd.DataFrame(rows, columns=["seed", "episode", "win"])
    return frame.assign(**{name: frame["win"] * ("win" in name) for name in metrics})


def pixels(frame, folder, title="run", window=100):
    save_learning_curve(TICTACTOE, frame, title, window, folder / "figure.png")
    return imread(folder / "figure.png")[..., :3]


def rows_with(colour, column):
    return np.flatnonzero((abs(column - to_rgb(colour)) < 0.01).all(axis=1))


def test_the_mean_lies_at_its_height_between_the_grid_lines(tmp_path):
    column = pixels(curves([0.25, 0.35]), tmp_path)[:380, 200]
    top, zero = rows_with("#e8e8e8", column)[0], rows_with(OUTCOME_COLOURS["loss"], column).mean()
    win = rows_with(OUTCOME_COLOURS["win"], column).mean()
    assert (zero - win) / (zero - top) == pytest.approx(0.3, abs=0.01)


def test_a_job_leaves_no_trace_in_the_next_ones_figure(tmp_path):
    before = pixels(curves([0.5]), tmp_path)
    other = pixels(curves([0.1, 0.9], range(1, 50)), tmp_path, "größe $ " * 100, 7)
    assert not np.array_equal(before, other)
    assert np.array_equal(before, pixels(curves([0.5]), tmp_path))


@pytest.mark.parametrize("episodes", [[0], [1], [7], [0, 500], [990, 1000], [1, 10**12]])
def test_any_checkpoints_are_drawn_and_missing_rates_get_no_panel(tmp_path, episodes):
    whole = pixels(curves([0.5, 0.6], episodes), tmp_path)
    bare = pixels(curves([0.5], episodes, EXACT), tmp_path, window=0)
    assert bare.shape[1] < 0.7 * whole.shape[1]
    assert len(rows_with(OUTCOME_COLOURS["win"], bare[:380].reshape(-1, 3))) > 8


def test_a_stopped_run_shows_what_all_seeds_reached(tmp_path):
    stopped = pixels(curves([0.5, 0.6])[:-1], tmp_path)
    assert np.array_equal(stopped, pixels(curves([0.5, 0.6], (10, 100)), tmp_path))
