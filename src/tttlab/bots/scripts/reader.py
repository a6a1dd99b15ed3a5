"""The two ways in: a script in a worker, and an object in the caller's own process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tttlab.bots.reading import CELL_ORDERS, Bot, Pins, Unreadable
from tttlab.bots.scripts import learnt
from tttlab.bots.scripts.asking import Setting
from tttlab.bots.scripts.choosing import NoPlayer, observed_player
from tttlab.bots.scripts.grading import Grade, without_training_arguments
from tttlab.bots.scripts.memo import Memo
from tttlab.bots.scripts.observed import observed_players
from tttlab.bots.scripts.playing.by_function import grade_by_function
from tttlab.bots.scripts.playing.by_games import grade_by_games
from tttlab.bots.scripts.playing.program import Program
from tttlab.bots.scripts.script import Script
from tttlab.bots.scripts.searching import candidates
from tttlab.bots.scripts.searching.by_search import search_and_grade
from tttlab.bots.scripts.searching.candidates import Builder, Candidate
from tttlab.bots.scripts.searching.code_hints import CodeHints
from tttlab.bots.scripts.sweep import Sweep
from tttlab.bots.tables import is_table, read_table
from tttlab.game.rules import SEATS
from tttlab.usercode.console import Console, console
from tttlab.usercode.reach import Reach, is_users_file
from tttlab.usercode.stubs import Stub
from tttlab.usercode.time_limit import time_limit


@contextmanager
def _quietly(pins: Pins, *, is_live: bool) -> Iterator[tuple[Setting, Console]]:
    if pins.board in CELL_ORDERS:
        raise Unreadable(f"--board {pins.board} is for a saved table", needs_glue=False)
    with (
        time_limit() as limit,
        console(lambda _: limit.stop_waiting()) as screen,
        ExitStack() as undo,
    ):
        yield Setting(limit, pins, undo, is_live=is_live), screen


def _from_calls(script: Script, found: list[Candidate] | None, setting: Setting) -> Bot | None:
    """The player that the script was seen to call: one of `found`, if the user has named it."""
    watched = list(script.watch.watched.values())
    if found is not None:
        watched = [each for each in watched if any(c.code is each.function.__code__ for c in found)]
    players = observed_players(watched, setting, is_played=False)
    if found is not None and not any(isinstance(each.owner, type) for each in found):
        owners = {id(each.owner if each.method else None) for each in found}
        players = [each for each in players if id(each.records[-1].owner) in owners]
    trials = observed_player(players, setting, is_named=found is not None)
    if not trials:
        return None
    grade, pins = Grade(), setting.pins
    for trial in trials.values():
        if trial.asker.call.tables:
            without_training_arguments(trial)
        grade.add(Sweep(trial))
    grade.add_other_seat(pins.wanted_seats, is_asked_for=pins.seats is not None)
    return grade.bot("declared" if pins.are_whole else "inferred", pins.wanted_seats)


def _from_variables(script: Script, name: str | None, setting: Setting) -> Bot:
    """Grade a function of a script that has run as far as it can."""
    variables = setting.variables = script.variables
    found = None if name is None else candidates.named(name, variables)
    if name is not None and not (isinstance(found, list) and isinstance(found[0], Candidate)):
        if not is_table(found):
            raise NoPlayer(f"{name} is neither a player nor a table with boards in it")
        return read_table(found, setting.pins)
    if bot := _from_calls(script, found, setting):
        return bot
    found = found or list(candidates.candidates_in(variables))
    try:
        builder = Builder(setting, CodeHints(script.tree, variables))
        return search_and_grade(found, builder, is_named=name is not None)
    except NoPlayer as error:
        tables = [key for key, value in variables.items() if name is None and is_table(value)]
        if tables:
            raise NoPlayer(f"{error}\nA table in it can be graded as FILE:{tables[0]}") from error
        raise


def _answers_note(given: list[str], where: str = "") -> list[str]:
    answers = " and ".join(map(repr, given))
    return [f"Its first prompts were answered with {answers}{where}."] if given else []


def _left_out(script: Script, bot: Bot) -> list[str]:
    is_learner = bool(bot.reading.get("untrained") or learnt.learnt_tables(script.variables))
    return script.notes(is_learner=is_learner)


def _require_known_choices() -> None:
    """Refuse a bot whose level may depend on what a stub stands in for."""
    for file, (line, text) in Stub.window.comparisons.items():
        if is_users_file(file):
            raise Unreadable(
                f"line {line} of {Path(file).name} asks whether {text!r} is chosen in its window, "
                "which tttlab cannot tell"
            )


def _from_games(program: Program, script: Script, setting: Setting) -> Bot:
    program.play_watched()
    setting.variables = script.variables
    bot = grade_by_function(program, script, setting)
    setting.end_questions()
    bot = bot or grade_by_games(program, script, setting)
    _require_known_choices()
    is_new = script.offers_training and not program.had_tables
    if is_new and learnt.learnt_tables(script.variables) and not bot.reading["untrained"]:
        bot.reading["untrained"] = True
        bot.reading["notes"].append("It seems untrained: its first game began with empty tables.")
    for seat, given in program.given.items():
        where = f" for the {SEATS[seat]} seat" if len(program.given) > 1 else ""
        bot.reading["notes"][:0] = _answers_note(given, where)
    bot.reading["notes"] += _left_out(script, bot)
    return bot


def _read(
    script: Script, screen: Console, name: str | None, setting: Setting, *, trains: bool
) -> Bot:
    program = Program(script, screen, trains=trains)
    if program.plans and name is None and not setting.pins.say_how:
        return _from_games(program, script, setting)

    refusal = None
    for person in program.runs_to_read():
        screen.on_input = lambda _: setting.limit.stop_waiting()
        Stub.window.on_wait = Stub.window.on_dialog = setting.limit.stop_waiting
        script.finish()
        Stub.window.comparisons.clear()  # only the function is graded
        try:
            bot = _from_variables(script, name, setting)
        except NoPlayer as error:
            refusal = refusal or error
            if script.offers_training and not trains:
                break
            continue
        finally:
            setting.end_questions()
        _require_known_choices()
        notes = bot.reading["notes"]
        notes[:0] = _answers_note(person.given)
        notes += _left_out(script, bot)
        graded = bot.reading["call"].partition("(")[0]
        if (saved := script.saved_files()) and learnt.learnt_tables(script.variables):
            notes.append(f"It saves {saved[0]}. What loads that may play otherwise than {graded}.")
        if script.has_prompted:
            notes.append(f"This is the grade of {graded}. The program itself was not tried.")
        return bot
    assert refusal
    lines = [str(refusal), *script.mishaps]
    if script.has_prompted and not program.plans and name is None:
        lines.append("The program waits for a person, but no way was found to play a game with it.")
    raise NoPlayer("\n".join(lines), needs_glue=refusal.needs_glue)


def read_script(path: Path, name: str | None, pins: Pins) -> Bot:
    """It changes the whole process, so it is for a worker only."""
    with _quietly(pins, is_live=False) as (setting, screen):
        script = Script(path, setting.limit)
        bot, refusal = None, None
        # Playing comes first, as it may load a saved table that training would replace.
        for trains in (False, True):
            try:
                bot = _read(script, screen, name, setting, trains=trains)
            except NoPlayer as error:
                refusal = refusal or error
            if not script.offers_training:
                break
            if bot and not bot.reading.get("untrained"):
                if trains or learnt.learnt_tables(script.variables):
                    break
                bot.reading["notes"].append("Its menu offers training, and that was not run.")
            script.watch.start_anew()
        if bot:
            return bot
        assert refusal
        raise refusal


def read_live(name: str, source: Any, pins: Pins) -> Bot:
    """A function, an object or a class. It is left as it was."""
    if not (found := candidates.candidates_of(name, source)):
        raise Unreadable("it is neither a function, an object that plays, a dict nor an array")
    with _quietly(pins, is_live=True) as (setting, _):
        functions = Reach([each.function for each in found]).named_functions
        for each in functions:
            setting.undo.callback(each.set, each.value)
        Memo().install(functions)
        return search_and_grade(found, Builder(setting, CodeHints()), is_named=True)
