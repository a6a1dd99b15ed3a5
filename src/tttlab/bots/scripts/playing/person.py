"""Sits at a running program, enters moves, and sees on its board what the program does."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from types import CodeType, FrameType
from typing import Any, NoReturn

from tttlab.bots.conventions import Cells, Marks
from tttlab.bots.scripts.boards import (
    Path,
    differing,
    likely_empty,
    marks_on,
    paths,
    read_board,
    taken,
    value_at,
)
from tttlab.bots.scripts.learnt import learnt_tables
from tttlab.bots.scripts.playing import menus
from tttlab.bots.scripts.playing.menus import Answer, Notation, Prompt
from tttlab.bots.scripts.script import Script
from tttlab.game.tictactoe import LEGAL, OPEN, SUCCESSOR
from tttlab.usercode.reach import is_users_file
from tttlab.usercode.rng_state import NO_DRAW, Generators
from tttlab.usercode.stubs import Stub

Moves = tuple[int, ...]
Choose = Callable[[Moves], int]

_MOST_PROMPTS, _MOST_PAUSES, _MOST_IDLE_FRAMES = 8, 2, 100
_FRAMES_TO_OPEN, _SECONDS_A_TURN = 4, 120
_TELLING_FIELDS = (1, 7, 5)  # which every notation calls by another name


def position_after(moves: Moves) -> int:
    return reduce(lambda position, move: int(SUCCESSOR[position, move]), moves, 0)


@dataclass(frozen=True)
class Plan:
    """How to get a game from a program."""

    menu: dict[tuple[Any, int], Answer] = field(default_factory=dict)  # by site and visit
    notation: Notation | None = None
    site: Any = None  # of the prompt for a move
    board: Path | None = None
    rank: int = 0  # how unlikely its choices are


@dataclass
class Game:
    seat: int  # the bot's
    moves: Moves
    marks: Marks
    answers: dict[int, dict[CodeType, Any]] = field(default_factory=dict)  # by the bot's turn
    draws: int = NO_DRAW  # the most in any turn, once the person has moved


class Person:
    """For one run of a script. It goes by its plan, and past that by what is likeliest."""

    def __init__(
        self, script: Script, plan: Plan, choose: Choose, *, seed: int, games: int, trains: bool
    ) -> None:
        """It leaves after that many `games`. If it `trains`, it picks that in a menu."""
        self.plan, self._script, self._choose, self._seed = plan, script, choose, seed
        self._wanted_games, self._trains = games, trains
        self.games: list[Game] = []
        self.game: Game | None = None
        """The one that is under way."""
        self.other_plans: list[Plan] = []
        """The choices that it has passed over."""
        self.given: list[str] = []
        """Its answers to the menus, in words."""
        self.has_drawn = self.has_trained = self.had_tables = False
        """Whether the program did, on its way to the first game."""
        self._generators = Generators()
        self._visits: Counter[Any] = Counter()
        self._frames: list[FrameType] = []
        self._boards: dict[Path, Cells] = {}  # as they were before the person's latest move
        self._glimpse: Cells | None = None
        self._may_end = False  # with the bot's next move
        self._field = self._tries = self._frames_waited = 0
        self._typed_at: Any = None
        self._typing: list[Answer] = []
        self.answers: dict[CodeType, Any] = {}
        """Those of the watched functions since the person's latest move."""
        self._opening_answers: dict[CodeType, Any] = {}
        self._last_answers: dict[CodeType, Any] = {}  # at the glimpse, before the next game opens

    def answer(self, text: str | None) -> Any:
        """For a prompt that says `text`, or for a window."""
        if self._script.limit.has_stopped or len(self.games) == self._wanted_games > 0:
            self._leave()
        if not self.plan.board and not self._boards:
            self.has_drawn, is_slow = self._script.since_start()
            self.has_trained = self.has_drawn and is_slow
        self._script.has_prompted = True
        self._script.limit.allow(_SECONDS_A_TURN * (5 if self._trains else 1))
        self.answers |= self._script.watch.at_prompt()
        if self._typing:
            return self._typing.pop(0)
        self.look()  # in the frames of the last prompt, which may have returned since
        prompt = self._prompt(text)
        return self._in_game(prompt) if self._boards else self._before_game(prompt)

    def look(self) -> None:
        """Many a program shows its last move, and then clears its board."""
        if not self._may_end or not self.game:
            return
        for cells in self._namesakes():
            reply = self._reply(cells)
            is_last = reply is not None and position_after((*self.game.moves, reply)) >= OPEN
            if is_last and cells != self._glimpse:
                answers = self._script.watch.answers.items()
                self._glimpse = cells
                self._last_answers = {code: each for code, each in answers if each is not None}

    def finish(self) -> None:
        """See the last move of a program that has ended."""
        self.answers |= self._script.watch.at_prompt()
        if self.game and not self._script.limit.has_stopped:
            self._see_reply()

    @property
    def was_understood(self) -> bool:
        """Whether its second or a later move shows on the board, as a first may by chance."""
        if not self.game or len(self.game.moves) <= 3 or not (cells := self._cells()):
            return False
        return self._field in differing(cells, *self._boards.values())

    def _leave(self) -> NoReturn:
        self._script.limit.stop_waiting()

    def _prompt(self, text: str | None) -> Prompt:
        frames, frame = [], sys._getframe().f_back
        while frame:
            if is_users_file(frame.f_code.co_filename) and frame.f_code.co_filename != "<string>":
                frames.append(frame)
            frame = frame.f_back
        self._frames = frames[::-1]
        if text is None:
            site = self.plan.site if self._boards else len(Stub.window.buttons)
            return Prompt(site, None, self._frames)
        words = re.sub(r"\d", "", "".join(text.splitlines()[-1:]))
        return Prompt((frames[0].f_code.co_filename, frames[0].f_lineno, words), text, self._frames)

    def _variables(self) -> dict[str, Any]:
        found = dict(self._script.globals)
        for frame in self._frames:
            found |= frame.f_globals | dict(frame.f_locals)
        return found

    def _namesakes(self) -> Iterator[Cells]:
        """The board in each scope that has it, innermost first. One may be a stale copy."""
        scopes = [each for f in self._frames[::-1] for each in (f.f_locals, f.f_globals)]
        for scope in {id(each): each for each in (*scopes, self._script.globals)}.values():
            if self.plan.board and (board := read_board(value_at(scope, self.plan.board))):
                yield board[1]

    def _cells(self) -> Cells | None:
        return next(self._namesakes(), None)

    def _new_boards(self) -> dict[Path, Any]:
        """Those that hold one mark at most."""
        variables = self._variables()
        if self.plan.board:
            candidates = [(self.plan.board, value_at(variables, self.plan.board))]
        else:
            candidates = list(paths(variables))
        marks = ((path, value, marks_on(value)) for path, value in candidates)
        return {path: value for path, value, own in marks if own is not None and len(own) < 2}

    def _before_game(self, prompt: Prompt) -> Answer:
        self._frames_waited += 1
        if prompt.text is None and self._frames_waited % _FRAMES_TO_OPEN:  # it may be about to open
            return None
        key = (prompt.site, self._visits[prompt.site])
        self._visits[prompt.site] += 1
        if self._visits.total() > _MOST_PROMPTS or (key[1] > 2 and prompt.text is not None):
            self._leave()
        boards = self._new_boards()
        is_ready = bool(boards and self.plan.notation) and key not in self.plan.menu
        if is_ready and (
            prompt.site == self.plan.site or (not self.games and menus.asks_for_move(prompt))
        ):
            return self._begin(prompt, boards)
        if self.games:
            return self._play_again(prompt)
        if key not in self.plan.menu and not self._wanted_games:
            self._leave()
        if key not in self.plan.menu:
            self._extend_plan(prompt, key, boards)
        if key not in self.plan.menu:
            return self._begin(prompt, boards)
        answer = self.plan.menu[key]
        self.given.append(
            str(Stub.window.buttons[answer].text if isinstance(answer, int) else answer)
        )
        return answer

    def _play_again(self, prompt: Prompt) -> Answer:
        if (prompt.site, 0) in self.plan.menu or prompt.text is None:
            return self.plan.menu.get((prompt.site, 0))
        _, offered = menus.answers(prompt, Stub.window)
        return next((each for each in offered if str(each).lower() in ("y", "yes")), "y")

    def _extend_plan(self, prompt: Prompt, key: tuple[Any, int], boards: dict[Path, Any]) -> None:
        plan = self.plan
        training, answers = menus.answers(prompt, Stub.window)
        self._script.offers_training |= bool(training)
        if self._trains and not key[1]:
            answers = training + answers
        if not boards and menus.asks_for_move(prompt) and "move" in (prompt.text or "")[-40:]:
            answers = []  # its board is of no form that tttlab knows
        to_menu = [replace(plan, menu=plan.menu | {key: answer}) for answer in answers]
        to_game = []
        if boards and not plan.notation:
            notations = menus.notations(prompt, Stub.window, list(boards.values()))
            to_game = [replace(plan, notation=each, site=prompt.site) for each in notations]
        likely, other = (to_game, to_menu) if menus.asks_for_move(prompt) else (to_menu, to_game)
        ranked = []
        for lead, plans in ((0, likely), (2 if likely else 0, other)):
            for place, each in enumerate(plans):
                # There are many notations, and a wrong one fails at once.
                cost = place if each in to_menu else (place + 3) // 4
                ranked.append(replace(each, rank=plan.rank + 2 * key[1] + lead + cost))
        if not ranked:
            self._leave()
        self.plan, *others = ranked
        self.other_plans += others

    def _begin(self, prompt: Prompt, boards: dict[Path, Any]) -> Answer:
        if not boards:
            self._leave()
        self._boards = {path: board[1] for path in boards if (board := read_board(boards[path]))}
        if self.plan.board:
            self._open_game(self.answers)
            return self._move(prompt)
        self._opening_answers = self.answers
        self.had_tables = self._script.offers_training and bool(learnt_tables(self._variables()))
        self._script.watch.set_aside()
        self._script.install_watch()
        opened = {n for cells in self._boards.values() for n in taken(cells, likely_empty(cells))}
        return self._enter(min(_TELLING_FIELDS, key=opened.__contains__), prompt)

    def _open_game(self, answers: dict[CodeType, Any]) -> Game:
        (cells,) = self._boards.values()
        opening = tuple(taken(cells, empty := likely_empty(cells)))
        self.game = Game(1 - len(opening), opening, Marks(None, None, empty))
        if opening:
            self.game.answers[0] = answers
        return self.game

    def _find_board(self) -> None:
        """Take the board on which the person's first move shows. A copy may lack the reply."""
        variables, ranks = self._variables(), {}
        for path, before in self._boards.items():
            value = value_at(variables, path)
            changed = differing(board[1], before) if (board := read_board(value)) else []
            if self._field in changed and len(changed) <= 2:
                ranks[path] = (len(changed), not isinstance(value, str | tuple))
        if ranks:
            path = max(ranks, key=ranks.__getitem__)
            self.plan, self._boards = replace(self.plan, board=path), {path: self._boards[path]}
            self._open_game(self._opening_answers).moves += (self._field,)

    def _move(self, prompt: Prompt) -> Answer:
        assert self.game
        self.game.moves += (chosen := self._choose(self.game.moves),)
        is_over = position_after(self.game.moves) >= OPEN
        answer = self._enter(chosen, prompt)
        if is_over:
            self._end_game()
        if len(self.games) == self._wanted_games:
            self._leave()
        return answer

    def _enter(self, chosen: int, prompt: Prompt) -> Answer:
        assert self.plan.notation
        self._field, self._typed_at, self._tries = chosen, prompt.site, 0
        self._glimpse, self.answers, self._last_answers = None, {}, {}
        position = position_after(self.game.moves) if self.game else 0
        following = SUCCESSOR[position, :-1][LEGAL[position]] if position < OPEN else ()
        self._may_end = any(each >= OPEN for each in following)
        self._seed += 1
        self._generators.seed(self._seed)
        first, *self._typing = self.plan.notation[chosen]
        return first

    def _end_game(self) -> None:
        assert self.game
        self.games.append(self.game)
        self.game, self._boards, self.answers = None, {}, {}
        self._visits.clear()

    def _reply(self, cells: Cells) -> int | None:
        """The bot's move, if these cells show just that and the person's."""
        assert self.game
        (before,) = self._boards.values()
        changed = differing(cells, before)
        replies = [n for n in changed if n not in self.game.moves]
        if len(replies) != 1 or self._field not in changed:
            return None
        if cells[replies[0]] == cells[self._field]:
            return None
        is_last = position_after((*self.game.moves, replies[0])) >= OPEN  # its line may be coloured
        return replies[0] if len(changed) == 2 or (is_last and len(changed) <= 4) else None

    def _see_reply(self) -> bool:
        assert self.game
        game = self.game
        for cells in filter(None, (*self._namesakes(), self._glimpse)):
            if (reply := self._reply(cells)) is not None:
                game.answers[len(game.moves)] = self.answers | self._last_answers
                game.moves += (reply,)
                if game.marks.own is None:
                    game.marks = Marks(cells[reply], cells[self._field], game.marks.empty)
                game.draws = max(game.draws, self._generators.draws(self._seed))
                self._boards = dict.fromkeys(self._boards, cells)
                if position_after(game.moves) >= OPEN:
                    self._end_game()
                return True
        return False

    def _in_game(self, prompt: Prompt) -> Answer:
        if not self.game:
            self._find_board()
        if self.game and self._see_reply():
            return self._move(prompt) if self.game else self.answer(prompt.text)
        self._tries += 1
        cells = self._cells()
        changed = differing(cells, *self._boards.values()) if cells and self.game else []
        if prompt.text is None and len(changed) < 2 and self._tries < _MOST_IDLE_FRAMES:
            return None
        if prompt.site != self._typed_at and self._tries <= _MOST_PAUSES:
            if changed == [self._field]:  # it pauses before its own move
                return ""
            if not changed:  # the move went to a pause
                tries, answer = self._tries, self._enter(self._field, prompt)
                self._tries = tries
                return answer
        return self._leave()
