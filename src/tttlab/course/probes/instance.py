"""A fresh instance of a user's class, in games whose every detail a probe controls."""

import os
import random
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tttlab.course.asking import homes_of, set_attributes
from tttlab.course.calls import Calls, Payments
from tttlab.course.loading import Source, load_class
from tttlab.course.probes.memory import ATTRIBUTE, KeyPath, Memory, leaves
from tttlab.course.protocol import as_move
from tttlab.course.tictactoe import ALL_BOARDS, MINIMAX_VALUES, MOVER, OPEN, OUTCOME, SUCCESSOR
from tttlab.game import rules
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import OUTCOMES
from tttlab.usercode import attempt
from tttlab.usercode.rng_state import GENERATORS, seed_generator

Opponent = Callable[[int, random.Random], int]

MOVED, PAID, OVER = "moved", "paid", "over"
LIVE, COPIES, AFTER_MOVE = "live", "copies", "after move"
"""One list for a whole game, as in the course; a new one for each call; or one for each turn."""


@cache
def _moves(position: int) -> list[int]:
    return rules.free_fields(ALL_BOARDS[position])


@cache
def _worst_move(position: int) -> int:
    board, values = ALL_BOARDS[position], MINIMAX_VALUES[position]
    lines = {line: sorted(board[field] for field in line) for line in TICTACTOE.lines}
    threats = [n for line, (_, a, b) in lines.items() if a == b != rules.EMPTY for n in line]
    return min(_moves(position), key=lambda move: (move in threats, values[move], -move))


def random_move(position: int, rng: random.Random) -> int:
    return rng.choice(_moves(position))


def losing_move(position: int, rng: random.Random) -> int:
    """It tries to lose, and always in the same way."""
    return _worst_move(position)


@dataclass(frozen=True)
class Setup:
    """A class, and the terms on which it is trained."""

    source: Source
    rewards: Payments
    tell_result: bool
    symbol: str = rules.MARKS[0]
    args: Mapping[str, object] = field(default_factory=dict)
    eval_attrs: Mapping[str, object] = field(default_factory=dict)
    lists: str = LIVE


class Turn(NamedTuple):
    position: int
    board: str  # as the class saw it
    move: int
    answer: str  # as the class gave it


@dataclass
class GameLog:
    """How a game went."""

    seat: int
    turns: list[Turn] = field(default_factory=list)
    outcome: str = ""
    end: str = ""  # the last board

    @property
    def score(self) -> int:
        return {"win": 1, "loss": -1, "invalid": -1}.get(self.outcome, 0)


_first_folder = cache(os.getcwd)  # the worker's own, wherever a class goes later


class Instance:
    """Two of them that are treated alike do exactly the same, so any difference has one cause."""

    def __init__(self, setup: Setup) -> None:
        os.chdir(tempfile.mkdtemp(dir=_first_folder()))  # where no other has saved a file
        self.setup, self.rewards = setup, setup.rewards
        cls, self._namespaces = load_class(setup.source, np.random.SeedSequence(0))
        self.name = cls.__name__
        self._player = attempt(
            lambda: f"{self.name}({setup.symbol!r})", lambda: cls(setup.symbol, **setup.args)
        )
        found = (leaf for _, leaf in self._leaves() if isinstance(leaf, GENERATORS))
        self._generators = list({id(each): each for each in found}.values())
        self.game = GameLog(0)
        self.games = 0

    def _leaves(self) -> Iterator[tuple[KeyPath, Any]]:
        yield from leaves(self._player, ((ATTRIBUTE, "self"),))
        for home in homes_of(self._player, self._namespaces):
            prefix = f"{home.__name__}." if isinstance(home, type) else ""
            for name, value in list((vars(home) if isinstance(home, type) else home).items()):
                if not name.startswith("__"):
                    yield from leaves(value, ((ATTRIBUTE, prefix + name),))

    def memory(self) -> Memory:
        return {path: leaf for path, leaf in self._leaves() if not isinstance(leaf, GENERATORS)}

    def stop_exploring(self) -> None:
        set_attributes(self._player, self._namespaces, self.setup.eval_attrs)

    def seed(self, number: int) -> None:
        for offset, each in enumerate((random, np.random, *self._generators)):
            seed_generator(each, number * 64 + offset)

    def play(self, seat: int, opponent: Opponent = random_move, seed: int | None = None) -> GameLog:
        for _ in self.steps(seat, opponent, seed):
            pass
        return self.game

    def open(self, seat: int, opponent: Opponent = random_move) -> None:
        """Ask for the first move of a game: only now can a class know that the last is over."""
        next(self.steps(seat, opponent))

    def steps(self, seat: int, opponent: Opponent, seed: int | None = None) -> Iterator[str]:
        """Play a game, pausing when it has MOVED, when it is PAID, and when the other ends it."""
        self.games += 1
        self.seed(seed := self.games if seed is None else seed)
        self.game, rng = GameLog(seat), random.Random(seed * 64 + 63)
        calls = Calls(self._player, self.setup.symbol, tell_result=self.setup.tell_result)
        position = 0
        while position < OPEN:
            own_turn = MOVER.item(position) == seat
            if own_turn:
                move = as_move(answer := calls.field(position))
                board = calls.board(seat, position, position)
                self.game.turns.append(Turn(position, board, move, _written(answer)))
                yield MOVED
            else:
                move = opponent(position, rng)
            if self.setup.lists == COPIES or (self.setup.lists == AFTER_MOVE and not own_turn):
                calls.shown = []
            reached = SUCCESSOR.item(position, move)
            self.game.end = calls.board(seat, position, reached)
            if reached >= OPEN:
                self.game.outcome = OUTCOMES[OUTCOME[reached, seat]]
                if not own_turn:
                    yield OVER
            calls.reward(seat, position, reached, self.rewards)
            if own_turn:
                yield PAID
            position = reached
        if self.setup.lists != COPIES:
            calls.end_game(self.game.end)


def _written(answer: Any) -> str:
    return repr(answer.item() if isinstance(answer, np.generic) else answer)[:60]
