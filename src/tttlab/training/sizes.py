"""What follows the size of a game, so that a run on a large one fits in time and memory."""

from math import prod

from tttlab.game.tables import Game, policy_shape

KEPT_SEEDS = 20
"""The lowest seeds keep their agents. Any other is had again by running that seed alone."""


def _share(game: Game, budget: int, most: int) -> int:
    """How many of a game's tables fit into `budget` entries: at least one, and at most `most`."""
    return max(1, min(budget // prod(policy_shape(game)), most))


def is_large(game: Game) -> bool:
    """Whether a policy takes more than about 30 MB."""
    return prod(policy_shape(game)) > 4 * 10**6


def default_checkpoints(game: Game) -> int:
    return 10 if is_large(game) else 100


def kept_seeds(game: Game) -> int:
    return _share(game, 10**7, KEPT_SEEDS)


def checkpoints_at_once(game: Game) -> int:
    """As many as take a moment, so that a request to stop is soon heard."""
    return _share(game, 6 * 10**6, 128)


def wave_size(game: Game) -> int:
    """Seeds advance together, so that their mean is known early, but in waves, to bound memory."""
    return _share(game, 4 * 10**7, 128)
