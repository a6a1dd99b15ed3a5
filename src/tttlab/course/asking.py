"""Reads the policy of a class in the course's form, and leaves no trace in the player.

A class may learn inside `field`, and keep what it learns on itself, on a class or in its module.
So all three are put back before every question.
"""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np

from tttlab.course.calls import Calls
from tttlab.course.protocol import as_move
from tttlab.course.tictactoe import FIELDS, LEGAL, MOVER, OFF_BOARD, OPEN, OUTCOME, SUCCESSOR
from tttlab.exact.search import losing_line
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats, Policy
from tttlab.usercode.reach import Reach
from tttlab.usercode.rng_state import Generators
from tttlab.usercode.state import State

_FOR_POLICY = "While it was asked for its policy, "
Namespaces = list[dict[str, Any]]


def homes_of(player: Any, namespaces: Namespaces) -> list[Any]:
    """The user's modules, and the classes that they define."""
    modules = {namespace["__name__"] for namespace in namespaces}
    values = (value for namespace in namespaces for value in namespace.values())
    classes = [*type(player).__mro__, *(each for each in values if isinstance(each, type))]
    return [*namespaces, *(cls for cls in dict.fromkeys(classes) if cls.__module__ in modules)]


def set_attributes(player: Any, namespaces: Namespaces, settings: Mapping[str, object]) -> None:
    """Set each on the player or, if that has none of the name, in its modules."""
    for name, setting in settings.items():
        if hasattr(player, name):
            setattr(player, name, setting)
            continue
        for namespace in namespaces:
            if name in namespace:
                namespace[name] = setting


class Afresh:
    """Call it to get the player as it was at first, but with `settings` set.

    Its generators go on between the calls, or they would all draw the same number.
    """

    def __init__(self, player: Any, namespaces: Namespaces, settings: Mapping[str, object]) -> None:
        self._player, self._namespaces, self._settings = player, namespaces, settings
        self.state = State(Reach(player, homes_of(player, namespaces)))
        self.generators = Generators(self.state.generators)

    def __call__(self, *, quickly: bool = False) -> Any:
        self.state.restore_quickly() if quickly else self.state.restore()
        self.state.lend_copies()
        set_attributes(self._player, self._namespaces, self._settings)
        return self._player


@contextmanager
def undisturbed(
    player: Any, namespaces: Namespaces, settings: Mapping[str, object]
) -> Iterator[Afresh]:
    """Afterwards the player and all generators are as they were."""
    afresh = Afresh(player, namespaces, settings)
    try:
        with afresh.generators.watched():
            yield afresh
    finally:
        afresh.state.restore()


class _Questions:
    def __init__(self, afresh: Afresh, symbol: str, samples: int) -> None:
        self._afresh, self._symbol, self._samples = afresh, symbol, samples
        self.has_drawn = False  # a random number, in a position that it can reach

    def _calls(self, *, quickly: bool = False) -> Calls:
        player = self._afresh(quickly=quickly)
        return Calls(player, self._symbol, tell_result=False, why=_FOR_POLICY)

    def answers(self) -> Floats:
        """How often it named each field, or none.

        Putting a table back takes far longer than an answer, so that is first tried without, and
        then with just the rows that the questions have been seen to change.
        """
        at_first = self._afresh.generators.fingerprint()
        for quickly in (True, True, True, False):
            if (answers := self._answers(quickly)) is not None:
                break
            self._afresh.state.expect_same_changes()
            self._afresh.state.restore()
            self._afresh.generators.put_back(at_first)
        assert answers is not None
        return answers

    def _answers(self, quickly: bool) -> Floats | None:
        """Ask `samples` times where the player's own answers can lead, and once elsewhere."""
        answers = np.zeros((OPEN, FIELDS + 1))
        reached = np.zeros((2, len(OUTCOME)), np.bool_)  # by the player's seat
        reached[:, 0] = True
        for position in range(OPEN):
            seat = MOVER[position]
            if reached[seat, position]:
                self._ask_and_watch(position, answers[position], quickly)
                reached[seat, SUCCESSOR[position, answers[position] > 0]] = True
            else:
                answers[position, self._ask(position, quickly)] = 1
            if reached[1 - seat, position]:
                reached[1 - seat, SUCCESSOR[position]] = True
            if quickly and (position.bit_count() == 1 or position == OPEN - 1):
                self._afresh.state.restore_quickly()
                if self._afresh.state.have_tables_changed():
                    return None
        return answers

    def _ask_and_watch(self, position: int, counts: Floats, quickly: bool) -> None:
        fingerprint = self._afresh.generators.fingerprint
        before = None if self.has_drawn else fingerprint()
        for _ in range(self._samples):
            counts[self._ask(position, quickly)] += 1
        self.has_drawn = self.has_drawn or fingerprint() != before

    def _ask(self, position: int, quickly: bool) -> int:
        """All answers that name no field count as the first taken field, if there is one."""
        move = as_move(self._calls(quickly=quickly).field(position))
        return int(LEGAL[position].argmin()) if move == OFF_BOARD and position else move

    def keeps_to(self, policy: Policy, seat: int, step_reward: float) -> bool:
        """Whether it makes these moves in every whole game too, where it remembers earlier ones."""
        moves = policy.argmax(axis=1).tolist()
        for positions in _games(moves, [0] if seat == 0 else SUCCESSOR[0, :FIELDS].tolist()):
            calls, before = self._calls(), self._afresh.generators.fingerprint()
            for position in positions:
                if as_move(calls.field(position)) != moves[position]:
                    return False
                if position != positions[-1]:
                    reached = SUCCESSOR.item(position, moves[position])
                    calls.reward(seat, position, reached, {"step": step_reward})
            if self._afresh.generators.fingerprint() != before:
                return False
        return True


def _games(moves: list[int], starts: list[int]) -> Iterator[list[int]]:
    """For each game from one of `starts`, the positions in which the player makes its `moves`."""
    for position in starts:
        after = SUCCESSOR.item(position, moves[position])
        replies = (
            [each for each in SUCCESSOR[after].tolist() if each < OPEN] if after < OPEN else []
        )
        yield from ([position, *rest] for rest in (_games(moves, replies) if replies else [[]]))


def read_policy(
    player: Any,
    namespaces: Namespaces,
    symbol: str,
    settings: Mapping[str, object],
    samples: int,
    step_reward: float = 0.0,
) -> tuple[Policy, bool]:
    """Its policy, and whether that is only an estimate, from which nothing can be proven."""
    with redirect_stdout(io.StringIO()), undisturbed(player, namespaces, settings) as afresh:
        questions = _Questions(afresh, symbol, samples)
        answers = questions.answers()
        policy = answers[:, :FIELDS] / answers.sum(axis=1, keepdims=True)
        if questions.has_drawn or ((answers > 0).sum(axis=1) > 1).any():
            return policy, True
        unbeaten = [seat for seat in (0, 1) if not losing_line(TICTACTOE, policy, seat)]
        return policy, not all(questions.keeps_to(policy, seat, step_reward) for seat in unbeaten)
