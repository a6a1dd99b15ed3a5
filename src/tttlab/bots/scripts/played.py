"""Grades a program by playing it: through the function that makes all its moves, if there is one,
and else by its games alone.
"""

import numpy as np

from tttlab.bots.conventions import NEW_BOARD, WRITTEN
from tttlab.bots.reading import Bot, Unreadable, described, whole_agent
from tttlab.bots.scripts.asking import Reply, Setting
from tttlab.bots.scripts.grading import Grade, HasMemory, moves_text
from tttlab.bots.scripts.observed import Observed, observed_players
from tttlab.bots.scripts.person import Game, Moves, position_after
from tttlab.bots.scripts.program import WATCHED_GAMES, Program
from tttlab.bots.scripts.roles import Question
from tttlab.bots.scripts.script import Script
from tttlab.bots.scripts.sweep import Sweep, idle_draws
from tttlab.exact.search import losing_line
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tables import Policy
from tttlab.game.tictactoe import (
    ALL_BOARDS,
    FIELDS,
    LEGAL,
    MINIMAX_VALUES,
    MOVER,
    OPEN,
    OUTCOME,
    RANDOM_POLICY,
    SUCCESSOR,
)
from tttlab.usercode import PlayerError
from tttlab.usercode.rng_state import NO_DRAW

_CHECKED_GAMES, _ALL_GAMES = 200, 4000
_SECONDS_TO_CHECK, _SECONDS_TO_WALK, _SECONDS_WITHOUT_A_FUNCTION = 3.0, 8.0, 45.0
_NO_FUNCTION = "no function was found that makes all its moves from the board alone"
_SAMPLED_GAMES, _MOST_UNSEEN = 6000, 0.005
"""A program with chance in it plays that many, and more while this share of games is unlike any."""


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


def _deviation(game: Game, policy: Policy) -> str | None:
    for turn in range(game.seat, len(game.moves), 2):
        if not policy[position_after(game.moves[:turn]), game.moves[turn]]:
            return f"{moves_text(game.moves[:turn])} it takes {game.moves[turn]}"
    return None


def _doubts(program: Program, policy: Policy) -> list[str]:
    """Why a proof for its first games, after one way through its menus, is none for the program.

    Raise Unreadable if it plays one seat otherwise in later games.
    """
    if program.retrains or all(losing_line(TICTACTOE, policy, seat) for seat in program.seats):
        return []
    for number, game in program.later_games(_CHECKED_GAMES, _SECONDS_TO_CHECK / 2):
        found = _deviation(game, policy)
        if found and game.seat in program.seats:
            raise Unreadable(
                f"it has a memory of earlier games. In game {number} of one run, {found}, which "
                "it does not in its first",
                needs_glue=False,
            )
        if found:
            return [f"In game {number} of one run it takes the {SEATS[game.seat]} seat as well."]
    for given, game in program.games_by_other_menus(_SECONDS_TO_CHECK / 2):
        if found := _deviation(game, policy):
            return [
                f"Answered with {' and '.join(map(repr, given))} it plays otherwise: {found}. To "
                "prove one level, name its function, as FILE:NAME."
            ]
    return []


def _by_function(program: Program, script: Script, setting: Setting) -> Bot | None:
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
    setting.undo.close()
    setting.asked = None

    if has_chance:
        program.play(_CHECKED_GAMES, _SECONDS_TO_CHECK, samples=True)
    else:
        program.play(_ALL_GAMES, _SECONDS_TO_WALK)
    if not seen.keys() >= set(program.seats):
        return None
    for seat, player in players.items():
        games = [game for game in program.games if game.seat == seat]
        if _other_move(player, games, None if pins.set else seen[seat]):
            return None
    for crash in [each.crash for each in seen.values() if each.crash][:1]:
        if not any(isinstance(each.error, PlayerError) for each in program.cut_short):
            raise crash  # the program itself was not seen to
        grade.notes.append(f"An exception counts as an invalid move. {crash}")
    for game, answers, error in program.cut_short:
        position = position_after(game.moves)
        is_invalid = seen[game.seat].policy[position, ~LEGAL[position]].any()
        was_asked = len(game.moves) % 2 == game.seat and players[game.seat].code in answers
        if not is_invalid and (was_asked or isinstance(error, PlayerError)):
            raise error
        if not is_invalid and not grade.doubts:
            grade.notes.append(f"The usual rules are applied, but {error}.")
            grade.doubts.append("So not all of its games could be played.")
    if not has_chance and not pins.set:
        policy = np.sum([each.policy for each in grade.sweeps.values()], axis=0)
        if doubts := _doubts(program, policy):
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


def _policy(program: Program, *, samples: bool) -> tuple[Policy, float]:
    """Also return the share of games against random that come to a position that was never seen.

    It plays perfectly there, so that no mistake is shown that it never made.
    """
    counts = program.counts(samples=samples)
    totals = counts.sum(axis=1, keepdims=True)
    policy = np.where(
        totals, counts / np.maximum(totals, 1), np.eye(FIELDS)[MINIMAX_VALUES.argmax(axis=1)]
    )
    unseen, known = 0.0, np.zeros(OPEN, np.bool_)
    for seat in program.seats:
        reach, missed = np.zeros(len(OUTCOME)), np.zeros(len(OUTCOME))
        reach[0] = 1.0
        for position in range(OPEN):
            if reach[position]:
                is_own = MOVER[position] == seat
                known[position] |= is_own
                missed[position] = reach[position] * (is_own and not totals[position, 0])
                reach[SUCCESSOR[position, :FIELDS]] += (
                    reach[position] * (policy if is_own else RANDOM_POLICY)[position]
                )
        unseen = max(unseen, float(missed.sum()))
    return policy * known[:, None], unseen


def _order_notes(program: Program, policy: Policy) -> list[str]:
    """For a bot that answers one board in two ways, by the order in which its marks came.

    Its mean policy gets the same results against random, but may hold games that it never plays.
    """
    first: dict[int, Moves] = {}
    for game in program.games:
        for turn in range(game.seat, len(game.moves), 2):
            moves = game.moves[: turn + 1]
            other = first.setdefault(position_after(moves[:-1]), moves)
            if other[-1] == moves[-1]:
                continue
            both = (f"{moves_text(each[:-1])} it takes {each[-1]}" for each in (other, moves))
            why = f"the order of the moves matters to it: {', and '.join(both)}"
            played = {each.moves for each in program.games}
            lines = (losing_line(TICTACTOE, policy, seat) for seat in program.seats)
            if any(line and tuple(line) not in played for line in lines):
                raise Unreadable(f"{why}. A policy has one answer for a board", needs_glue=False)
            return [f"Only its results against random are exact, as {why}."]
    return []


def _by_games(program: Program, script: Script, setting: Setting) -> Bot:
    if setting.pins.set:
        raise Unreadable(
            "no one function makes all its moves, so --set needs one, as FILE:NAME",
            needs_glue=False,
        )
    if program.retrains:
        raise Unreadable(f"{_NO_FUNCTION}, and it trains anew for each game")
    script.watch.keep_to(set())
    samples = program.draws() > NO_DRAW or program.varies()
    if not samples:
        program.play(_ALL_GAMES, _SECONDS_WITHOUT_A_FUNCTION)
        samples = program.draws() > NO_DRAW or program.varies()
    policy, unseen = _policy(program, samples=samples)
    for _ in range(4 if samples else 0):
        program.play(
            _SAMPLED_GAMES * len(program.seats), _SECONDS_WITHOUT_A_FUNCTION / 3, samples=True
        )
        policy, unseen = _policy(program, samples=True)
        if program.cut_short or (unseen < _MOST_UNSEEN and len(program.games) > _SAMPLED_GAMES / 3):
            break
    for each in program.cut_short:
        raise each.error
    is_sampled = unseen < _MOST_UNSEEN and len(program.games) > _SAMPLED_GAMES / 3
    if not (is_sampled if samples else program.is_walked):
        raise Unreadable(f"{_NO_FUNCTION}, and time allowed for only {len(program.games):,} games")
    notes = [
        "No one function makes all its moves from the board alone, so it is graded by its games."
    ]
    doubts = [] if samples else _doubts(program, policy)
    if not samples:
        notes += _order_notes(program, policy) + doubts
    seats = [seat for seat in program.seats if seat in setting.pins.wanted_seats]
    if not seats:
        raise Unreadable(
            f"it does not play the {SEATS[setting.pins.wanted_seats[0]]} seat", needs_glue=False
        )
    known = policy.any(axis=1) & np.isin(MOVER, seats)
    marks = {
        game.seat: game.marks
        for game in program.games
        if game.seat in seats and game.marks.own is not None
    }
    reading = described("the program", None, marks, [""], notes, "played") | {"untrained": False}
    return Bot(whole_agent(policy, known, estimated=samples or bool(doubts)), known, seats, reading)


def grade_program(program: Program, script: Script, setting: Setting) -> Bot:
    program.play(WATCHED_GAMES, _SECONDS_TO_CHECK)
    if not program.retrains:  # to see what it keeps from one game to the next
        list(program.later_games(3, _SECONDS_TO_CHECK))
    setting.variables = script.variables
    bot = _by_function(program, script, setting)
    setting.undo.close()
    return bot or _by_games(program, script, setting)
