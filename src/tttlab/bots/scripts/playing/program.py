"""Plays a program that takes moves from a person, through all its games where time allows.

Against a bot without chance there are at most 384 games in the first seat and 945 in the second.
Each is one run of the script, so the program carries along whatever state it has.
"""

import random
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.reading import Unreadable
from tttlab.bots.scripts.grading import moves_text
from tttlab.bots.scripts.playing.person import Choose, Game, Moves, Person, Plan, position_after
from tttlab.bots.scripts.script import Script
from tttlab.game.tables import Floats
from tttlab.game.tictactoe import FIELDS, LEGAL, OPEN, SUCCESSOR
from tttlab.usercode import PlayerError, tell
from tttlab.usercode.console import Console
from tttlab.usercode.rng_state import MANY_DRAWS, has_unwatched_chance
from tttlab.usercode.stubs import Stub
from tttlab.usercode.time_limit import Overrun, Stopped

_MOST_ATTEMPTS, _SECONDS_TO_FIND = 150, 30.0
_MOST_MENUS, _MOST_OTHER_MENUS = 6, 24
_WATCHED_GAMES, _GAMES_A_MENU, CHECKED_GAMES, ALL_GAMES = 12, 100, 200, 4000
SECONDS_TO_CHECK = 3.0


def _free(moves: Moves) -> list[int]:
    return [n for n in range(FIELDS) if n not in moves]


class CutShort(NamedTuple):
    """A game in which the program made no move when it had to."""

    game: Game
    answers: dict[CodeType, Any]  # in that turn
    error: Exception


class Program:
    def __init__(self, script: Script, console: Console, *, trains: bool) -> None:
        """If it `trains`, that is picked in a menu before playing."""
        self._script, self._console, self._trains = script, console, trains
        self._rng = random.Random(0)
        self._runs = 0
        self._draws_at_start = self._tosses_for_seat = False
        self.retrains = False
        """Whether each run trains it anew. All runs then start with the same random numbers."""
        self.had_tables = False
        """Whether one that offers training had learnt anything when its first game began."""
        self._seconds = 0.0  # of the last run
        self._other_plans: list[Plan] = []  # which also lead to a game
        self._failed: list[Plan] = []
        self._finished: set[tuple[int, Moves]] = set()  # all games that begin so have been played
        self._asked: set[int] = set()
        self.plans: dict[int, Plan] = {}
        """For each seat that it can be made to take."""
        self.given: dict[int, list[str]] = {}
        self.games: list[Game] = []
        self.cut_short: list[CutShort] = []
        self.seats: list[int] = []
        """Those that it was seen to take."""
        self.last: Person
        self._find_plans()

    def _sit(self, plan: Plan, choose: Choose, games: int = 1) -> Person:
        self._runs += 1
        seed = 16 * games * self._runs
        person = self.last = Person(
            self._script, plan, choose, seed=seed, games=games, trains=self._trains
        )
        self._console.on_input = person.answer
        Stub.window.on_wait = lambda: person.answer(None)
        self._console.on_print = Stub.window.on_show = person.look
        Stub.window.on_dialog = lambda: None
        is_same = self.retrains or not self.plans
        is_warm = not self._script.watch.is_recording and not self.retrains  # a table is no cache
        began = time.process_time()
        self._script.run(None if is_same else seed, keeps_caches=is_warm)
        person.finish()
        self._seconds = time.process_time() - began
        self._console.on_print = Stub.window.on_show = lambda: None
        Stub.window.on_dialog = self._script.limit.stop_waiting  # a question ends before a new game
        return person

    def _find_plans(self) -> None:
        waiting, end = [Plan()], 0.0
        while waiting and self._runs < _MOST_ATTEMPTS and not self.plans:
            waiting.sort(key=lambda plan: plan.rank)
            files = set(Path.cwd().iterdir())
            self._script.watch.start_anew()
            person = self._sit(waiting.pop(0), self._choose_untried)
            waiting += person.other_plans
            if person.games or person.was_understood:
                self._adopt(person)
            elif isinstance(self._script.ending, Overrun):
                break
            else:
                if set(Path.cwd().iterdir()) - files:  # a game may have lacked the saved table
                    waiting += self._failed
                if person.plan.board and sum(each.board is not None for each in self._failed) < 3:
                    waiting.append(person.plan)  # it took a move, and may fail only after that one
                self._failed.append(person.plan)
            end = end or time.process_time() + _SECONDS_TO_FIND
            if time.process_time() > end:
                break
        if self.retrains:
            return
        for plan in list(self.plans.values()):
            self._try_other_menus(plan, waiting)

    def _try_other_menus(self, found: Plan, waiting: list[Plan]) -> None:
        """Other answers to its menus may give it the other seat, or another level."""
        others = [each for each in waiting if each.menu.keys() <= found.menu.keys()]
        others = [each for each in others if not each.menu.items() <= found.menu.items()]
        others.sort(key=lambda plan: (plan.rank, -len(plan.menu)))
        self._script.watch.is_recording = False
        for other in others[:_MOST_OTHER_MENUS]:
            person = self._sit(replace(found, menu=found.menu | other.menu), self._choose_untried)
            if person.games and person.games[0].seat not in self.plans:
                self._adopt(person)
            elif person.games:
                self._other_plans.append(person.plan)
        self._script.watch.is_recording = True

    def _adopt(self, person: Person) -> None:
        seat = self._take(person).seat
        self.plans[seat], self.given[seat] = person.plan, person.given
        self.retrains |= person.has_trained
        self.had_tables |= person.had_tables
        self._draws_at_start |= person.has_drawn and not person.has_trained

    def _take(self, person: Person) -> Game:
        """Add the game that was played. Raise an error if the program hung, or never began it."""
        game = person.games[0] if person.games else person.game
        if not game or (not person.games and isinstance(self._script.ending, Overrun)):
            raise self._failure(person)
        if not person.games:
            self.cut_short.append(CutShort(game, person.answers, self._failure(person)))
        self._add(game)
        return game

    def play_watched(self) -> None:
        """Play a few games for the watch, some in a row, to see what one leaves to the next."""
        self.play(_WATCHED_GAMES, SECONDS_TO_CHECK)
        if not self.retrains:
            list(self.later_games(3, SECONDS_TO_CHECK))

    def runs_to_read(self) -> Iterator[Person]:
        """Leave the script in each state in which it may hold a player, the likeliest first."""
        if self.plans:
            self.play(_WATCHED_GAMES, 1.0)
        self._script.watch.take_back()
        if not self._failed or self.plans or self.last.has_trained or not self._script.has_prompted:
            yield self.last
        if not self._script.has_prompted:
            return
        menus = {tuple(plan.menu.items()): plan.menu for plan in self._failed}
        for menu in list(menus.values())[:_MOST_MENUS]:
            self._script.watch.start_anew()
            yield self._sit(Plan(menu), self._choose_untried, games=0)

    def _choose_untried(self, moves: Moves) -> int:
        seat = 1 - len(moves) % 2
        untried = [n for n in _free(moves) if (seat, (*moves, n)) not in self._finished]
        return self._rng.choice(untried or _free(moves))

    def _choose_new_position(self, moves: Moves) -> int:
        following = SUCCESSOR[position_after(moves)]
        new = [n for n in _free(moves) if following[n] < OPEN and following[n] not in self._asked]
        return self._rng.choice(new or _free(moves))

    def _add(self, game: Game) -> None:
        self.games.append(game)
        self.seats = sorted({*self.seats, game.seat})
        self._asked.update(position_after(game.moves[:turn]) for turn in range(len(game.moves)))
        self._finished.add((game.seat, game.moves))
        for turn in reversed(range(len(game.moves))):
            moves = game.moves[:turn]
            options = [game.moves[turn]] if turn % 2 == game.seat else _free(moves)
            if all((game.seat, (*moves, n)) in self._finished for n in options):
                self._finished.add((game.seat, moves))

    @property
    def is_walked(self) -> bool:
        """Whether every move was tried after every move that the bot was seen to make."""
        return all((seat, ()) in self._finished for seat in self.seats)

    def play(self, games: int, seconds: float, *, samples: bool = False) -> None:
        """Play that many more games. Unless it `samples`, it stops when it has played them all."""
        end, choose = time.process_time() + seconds, self._choose_untried
        if samples:
            choose = self._choose_new_position
        for number in range(games):
            if time.process_time() + self._seconds * self.retrains > end:
                break
            if self.is_walked and not samples:
                break
            seats = [seat for seat in self.plans if samples or (seat, ()) not in self._finished]
            plans = [self.plans[seat] for seat in seats or self.plans]
            if not number % 50:
                tell((f"Playing {self._script.name}", 0.0))
            person = self._sit(plan := plans[number % len(plans)], choose)
            game = self._take(person)
            self._tosses_for_seat |= self.plans.get(game.seat) is not plan

    def later_games(self, games: int, seconds: float) -> Iterator[tuple[int, Game]]:
        """Those that it plays one after another in one run, each with its number."""
        for plan in self.plans.values():
            end = time.process_time() + seconds

            def choose(moves: Moves, end: float = end) -> int:
                if time.process_time() > end:
                    self._script.limit.stop_waiting()
                return self._rng.choice(_free(moves))

            yield from enumerate(self._sit(plan, choose, games=games).games, 1)

    def games_by_other_menus(self, seconds: float) -> Iterator[tuple[list[str], Game]]:
        """Some that it plays after other answers to its menus, each with those answers."""
        end = time.process_time() + seconds
        for number, plan in enumerate(self._other_plans * _GAMES_A_MENU):
            if number >= len(self._other_plans) and time.process_time() > end:
                return
            person = self._sit(plan, lambda moves: self._rng.choice(_free(moves)))
            yield from ((person.given, game) for game in person.games)

    def _failure(self, person: Person) -> Exception:
        game = moves_text(person.game.moves) if person.game else "before a game"
        error = self._script.ending
        if isinstance(error, Exception):
            return PlayerError.of(error, f"When it was played, {game} it")
        what = "goes on without making a valid move"
        if not isinstance(error, Stopped):
            what = "ends, though the game is not over"
        elif isinstance(error, Overrun):
            what = "does not go on"
        return Unreadable(f"when it was played, {game} it {what}", needs_glue=False)

    def draws(self) -> int:
        """The most use of chance in any of its turns, or before a game but for who starts."""
        if self._draws_at_start and not self._tosses_for_seat:
            return MANY_DRAWS
        if has_unwatched_chance(self._script.reach()):
            return MANY_DRAWS
        return max(game.draws for game in self.games)

    def varies(self) -> bool:
        """Whether it has answered the same moves in two ways."""
        answers = defaultdict(set)
        for game in self.games:
            for turn in range(game.seat, len(game.moves), 2):
                answers[game.moves[:turn]].add(game.moves[turn])
        return any(len(each) > 1 for each in answers.values())

    def counts(self, *, samples: bool) -> Floats:
        """How often it made each move: in all games if it `samples`, else in distinct ones."""
        turns = [
            game.moves[: turn + 1]
            for game in self.games
            for turn in range(game.seat, len(game.moves), 2)
        ]
        counts: NDArray[np.float64] = np.zeros(LEGAL.shape)
        for moves in turns if samples else set(turns):
            counts[position_after(moves[:-1]), moves[-1]] += 1
        return counts
