"""One of OpenSpiel's games, in the form of a Python class. A position is a state's text."""

import random
from typing import Any

from tttlab.errors import InputError, suggest
from tttlab.invocation import module_line

_TRIAL_GAMES = 2_000
_Position = tuple[str, int]  # the text and the player to move


class OpenSpiel:
    """A game of OpenSpiel."""

    def __init__(self, name: str, /, **parameters: object) -> None:
        self._name, self._game = name, _loaded(name, parameters)
        self._states: dict[_Position, Any] = {}
        self._futures: dict[_Position, object] = {}
        self.moves = self._game.num_distinct_actions()
        self.start = self._position(self._game.new_initial_state())
        self._try_games()

    def _position(self, state: Any) -> _Position:
        position = str(state), state.current_player()
        future = state.legal_actions(), state.is_terminal() and state.returns()
        self._states.setdefault(position, state)
        self._require(self._futures.setdefault(position, future) == future, position)
        return position

    def _require(self, is_alike: bool, position: _Position) -> None:
        if not is_alike:
            raise InputError(
                f"OpenSpiel's {self._name} cannot be solved: its text does not hold all that "
                f"matters, as what follows depends on the moves before. The text is:\n{position[0]}"
            )

    def _try_games(self) -> None:
        """The search follows only the first state that has a text. Real games bring others."""
        rng, followers = random.Random(0), dict[tuple[_Position, int], _Position]()
        for _ in range(_TRIAL_GAMES):
            state, position = self._game.new_initial_state(), self.start
            while not state.is_terminal() and len(followers) < 50 * _TRIAL_GAMES:
                state = state.child(move := rng.choice(state.legal_actions()))
                following = self._position(state)
                self._require(
                    followers.setdefault((position, move), following) == following, position
                )
                position = following

    def mover(self, position: _Position) -> int:
        return position[1]

    def legal_moves(self, position: _Position) -> list[int]:
        return list(self._states[position].legal_actions())

    def after(self, position: _Position, move: int) -> _Position:
        return self._position(self._states[position].child(move))

    def result(self, position: _Position) -> int | None:
        if not (state := self._states[position]).is_terminal():
            return None
        first, second = state.returns()
        return int(first > second) - int(first < second)

    def show(self, position: _Position) -> str:
        return position[0]

    def observe(self, position: _Position) -> list[float]:
        """OpenSpiel's tensor, and then the mover, which that often leaves out."""
        return [*self._states[position].observation_tensor(position[1]), position[1]]

    def for_bots(self, position: _Position) -> Any:
        return self._states[position].clone()


def _loaded(name: str, parameters: dict[str, object]) -> Any:
    try:
        import pyspiel
    except ImportError as error:
        install = module_line("pip", "install", ".[openspiel]")
        raise InputError(
            f"OpenSpiel's games need an extra. In the clone, run: {install}"
        ) from error
    if (base := name.partition("(")[0]) not in (known := pyspiel.registered_names()):
        raise InputError(f"OpenSpiel has no game {base!r}.{suggest(base, known)}")
    try:
        game = pyspiel.load_game(name, parameters) if parameters else pyspiel.load_game(name)
    except (pyspiel.SpielError, TypeError, IndexError) as error:
        raise InputError(f"OpenSpiel cannot load {name}: {str(error)[:500]}") from error
    kind, kinds = game.get_type(), pyspiel.GameType
    for has_fault, fault in (
        (kind.chance_mode != kinds.ChanceMode.DETERMINISTIC, "has chance in it"),
        (kind.information != kinds.Information.PERFECT_INFORMATION, "hides information"),
        (kind.dynamics != kinds.Dynamics.SEQUENTIAL, "has players who move at once"),
        (game.num_players() != 2, "is not for two players"),
        (
            kind.utility not in (kinds.Utility.ZERO_SUM, kinds.Utility.CONSTANT_SUM),
            "is not zero-sum",
        ),
    ):
        if has_fault:
            raise InputError(f"OpenSpiel's {name} cannot be solved, as it {fault}.")
    return game
