"""The games as environments. Importing this registers `tttlab/TicTacToe-v0` with Gymnasium."""

from typing import Any

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'tttlab.envs needs Gymnasium. In the clone, run: pip install ".[gym]"', name=error.name
    ) from None

from tttlab.envs.single import TicTacToe
from tttlab.game.naming import GameLike
from tttlab.game.rules import TICTACTOE

__all__ = ["MASKS", "OBSERVATIONS", "TicTacToe", "two_player"]

OBSERVATIONS = TICTACTOE.observations
"""What the player to move sees on each of `tttlab.BOARDS`."""

MASKS = TICTACTOE.masks
"""The free fields on each of `tttlab.BOARDS`."""


def two_player(game: GameLike = TICTACTOE, render_mode: str | None = None) -> Any:
    """A PettingZoo AEC environment, in which you play both sides."""
    from tttlab.envs.aec import TwoPlayer  # only this needs PettingZoo

    return TwoPlayer(game, render_mode)


# They check the order of calls themselves. A wrapper would hide `action_masks` from the caller.
gymnasium.register(
    "tttlab/TicTacToe-v0",
    f"{__name__}:TicTacToe",
    vector_entry_point=f"{__name__}.vector:TicTacToeVector",
    order_enforce=False,
    disable_env_checker=True,
)
