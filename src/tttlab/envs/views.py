"""What an environment shows of a position: its observation, its mask, its text and its picture."""

from functools import cache
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.errors import InputError, SettingError
from tttlab.game.rules import MARKS, Rules
from tttlab.game.tables import ALL, Game
from tttlab.training.sizes import is_large

Observation = NDArray[np.int8]

RENDER_MODES = ["ansi", "human", "rgb_array"]
_FIELD_PIXELS = 64


class Views:
    """Each method takes one position or an array of them, and returns a copy."""

    def __init__(self, game: Game) -> None:
        self.game, self._shape = game, game.observe(0).shape
        self._masks = np.vstack([game.masks, np.ones((1, game.moves), np.bool_)]).view(np.int8)
        self._seen = None  # by position and seat
        if not is_large(game):
            by_seat = np.stack([game.observe(ALL, seat) for seat in (0, 1)], axis=1)
            self._seen = by_seat.reshape(-1, *self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return views_of, (self.game,)

    def observation(self, position: Any, seat: Any) -> Observation:
        if self._seen is None:
            return self.game.observe(position, seat)
        return self._seen.take(2 * position + seat, 0)  # type: ignore[no-any-return]

    def mask(self, position: Any) -> NDArray[np.int8]:
        """A finished game allows every move, as a vector environment asks for one more."""
        return self._masks.take(position, 0, None, "clip")  # type: ignore[no-any-return]

    def spaces(self) -> tuple[Any, Any]:
        """Of observations and of actions."""
        space: Any = gymnasium.spaces.Box
        return space(0, 1, self._shape, np.int8), gymnasium.spaces.Discrete(self.game.moves)

    def no_action(self, action: object) -> InputError:
        last = self.game.moves - 1
        return InputError(f"An action is a whole number from 0 to {last}, not {action!r}.")

    def rendered(self, position: int, mode: str | None) -> Any:
        if mode is None:
            return gymnasium.logger.warn('There is nothing to render. Pass render_mode="ansi".')
        if mode == "rgb_array":
            return _picture(self.game, position)
        text = self.game.shown(position) + "\n"
        return text if mode == "ansi" else print(text)


@cache
def views_of(game: Game) -> Views:
    return Views(game)


def checked_mode(render_mode: str | None) -> str | None:
    return render_mode and checks.one_of("render_mode", render_mode, RENDER_MODES)


def _picture(game: Game, position: int) -> NDArray[np.uint8]:
    """The board in black on white."""
    if not isinstance(game, Rules):
        raise SettingError(f'render_mode must be "ansi" or "human", as {game} has only a text.')
    marks = game.observe(position, 0)
    y, x = np.abs(np.mgrid[-1 : 1 : _FIELD_PIXELS * 1j, -1 : 1 : _FIELD_PIXELS * 1j])
    shapes = {"O": abs(np.hypot(x, y) - 0.6) < 0.08, "X": (abs(x - y) < 0.11) & (x + y < 1.2)}
    ink = np.tile(np.maximum(x, y) == 1, marks.shape[:2])
    for seat, mark in enumerate(MARKS):
        ink |= np.kron(marks[..., seat], shapes[mark]).astype(bool)
    return np.where(ink[..., None], 0, [255, 255, 255]).astype(np.uint8)
