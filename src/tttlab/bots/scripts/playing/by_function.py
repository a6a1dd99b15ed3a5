"""Grades a program through the function that makes all its moves, and checks that it does."""

import numpy as np

from tttlab.bots.conventions import NEW_BOARD, WRITTEN
from tttlab.bots.reading import Bot
from tttlab.bots.scripts.asking import Reply, Setting
from tttlab.bots.scripts.grading import Grade, HasMemory, makes_invalid_moves
from tttlab.bots.scripts.observed import Observed, observed_players
from tttlab.bots.scripts.playing.doubts import doubts_of
from tttlab.bots.scripts.playing.person import Game, Moves, position_after
from tttlab.bots.scripts.playing.program import (
    ALL_GAMES,
    CHECKED_GAMES,
    SECONDS_TO_CHECK,
    Program,
)
from tttlab.bots.scripts.roles import Question
from tttlab.bots.scripts.script import Script
from tttlab.bots.scripts.sweep import Sweep, idle_draws
from tttlab.game.tictactoe import (
    ALL_BOARDS,
    LEGAL,
)
from tttlab.usercode import PlayerError

_SECONDS_TO_WALK = 8.0


def _other_move(player: Observed, games: list[Game], sweep: Sweep | None = None) -> Moves | None:
    """The first game, up to a move of the program's that is not this player's."""
    for game in games:
        trial = player.trials[game.seat]
        for turn, answers in game.answers.items():
            position, move = position_after(game.moves[:turn]), game.moves[turn]
            reply = Reply(
                answers.get(player.code), None, Question(ALL_BOARDS[position], trial.asker.layout)
            )
            is_named = (
                trial.decoder.form in (WRITTEN, NEW_BOARD) or trial.decoder.move(reply) == move
            )
            is_ruled_out = sweep and not sweep.samples and not sweep.policy[position, move]
            if player.code not in answers or not is_named or is_ruled_out:
                return game.moves[: turn + 1]
    return None


def _players(program: Program, script: Script, setting: Setting) -> dict[int, Observed]:
    """For each seat, the outermost function that has made every move. Empty if one has none."""
    script.watch.keep_to(set())
    found = observed_players(list(script.watch.watched.values()), setting, is_played=True)
    found.sort(key=lambda each: len(each.records[-1].within))
    players = {}
    for seat in program.seats:
        games = [game for game in program.games if game.seat == seat]
        fitting = [each for each in found if seat in each.trials and not _other_move(each, games)]
        if not fitting:
            return {}
        players[seat] = fitting[0]
    return players


def grade_by_function(program: Program, script: Script, setting: Setting) -> Bot | None:
    """None if the program does something else than its function."""
    pins, players = setting.pins, _players(program, script, setting)
    if not players:
        return None
    grade = Grade()
    script.watch.keep_to({player.code for player in players.values()})
    try:
        for seat, player in players.items():
            grade.add(Sweep(player.trials[seat], may_crash=True))
    except (HasMemory, PlayerError):
        return None
    seen = dict(grade.sweeps)
    grade.add_other_seat(pins.wanted_seats, is_asked_for=pins.seats is not None)
    has_chance = any(each.samples for each in seen.values())
    setting.end_questions()

    if has_chance:
        program.play(CHECKED_GAMES, SECONDS_TO_CHECK, samples=True)
    else:
        program.play(ALL_GAMES, _SECONDS_TO_WALK)
    if not seen.keys() >= set(program.seats):
        return None
    for seat, player in players.items():
        games = [game for game in program.games if game.seat == seat]
        if _other_move(player, games, None if pins.set else seen[seat]):
            return None
    if crash := next((each.crash for each in seen.values() if each.crash), None):
        if not any(isinstance(each.error, PlayerError) for each in program.cut_short):
            raise crash  # the program itself was not seen to
        grade.notes.append(f"An exception counts as an invalid move. {crash}")
    if not program.cut_short and not pins.set and any(map(makes_invalid_moves, seen.values())):
        return None  # in its games it made none
    for game, answers, error in program.cut_short:
        position = position_after(game.moves)
        if position in seen[game.seat].passes and not isinstance(error, PlayerError):
            raise error  # it leaves out a turn, and no game of tic-tac-toe goes on so
        is_invalid = seen[game.seat].policy[position, ~LEGAL[position]].any()
        was_asked = len(game.moves) % 2 == game.seat and players[game.seat].code in answers
        if not is_invalid and (was_asked or isinstance(error, PlayerError)):
            raise error
        if not is_invalid and not grade.doubts:
            grade.notes.append(f"The usual rules are applied, but {error}.")
            grade.doubts.append("So not all of its games could be played.")
    if not has_chance and not pins.set:
        policy = np.sum([each.policy for each in grade.sweeps.values()], axis=0)
        if doubts := doubts_of(program, policy):
            grade.doubts += doubts
            if pins.seats is None:  # the other seat may be just where it plays otherwise
                grade.sweeps, grade.seat_note = seen, ""
        if program.draws() > max(idle_draws(each.trial) for each in seen.values()):
            grade.doubts.append("Outside that function, the program uses chance or the clock.")
        if not program.is_walked:
            grade.notes.append(
                f"Time allowed for only {len(program.games):,} of the program's games."
            )
    if pins.set:
        grade.notes.append("The program itself was played without --set.")
    return grade.bot("played" if not pins.set else "inferred", pins.wanted_seats)
