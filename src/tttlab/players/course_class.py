"""A class in the course's form, with `field` and `reward`: asked, probed or trained."""

import time
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from tttlab.agents.random import random
from tttlab.course.asking import Namespaces, read_policy
from tttlab.course.loading import Source, find_source
from tttlab.course.probes.instance import Setup
from tttlab.course.recipe import SAMPLES, python, unknown_attributes
from tttlab.errors import InputError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.exact.search import turns_reached
from tttlab.files import scratch_folder, write_files
from tttlab.game.rules import MARKS, TICTACTOE
from tttlab.game.tables import Game, Policy
from tttlab.players.convention import Convention
from tttlab.players.target import Reading, Target, grading
from tttlab.players.walk import Answers, Tally
from tttlab.tracking.stored_class import stored_class
from tttlab.training.entrant import as_entrant
from tttlab.training.plan import Plan, Rewards
from tttlab.training.snapshot import Snapshot
from tttlab.training.training import SIDES, Training
from tttlab.usercode import MEGABYTES, Worker, attempt
from tttlab.usercode.rng_state import Generators

REWARDS = Rewards(win=2, draw=1, loss=-2)
"""The course's, and a punishment for a loss. A class that comes with no run gets these."""
_VARIES = "It draws random numbers, or its answers depend on more than the board."


def has_methods(thing: object) -> bool:
    return all(callable(getattr(thing, name, None)) for name in ("field", "reward"))


def _as_tally(policy: Policy, seat: int) -> Tally:
    tally = {
        position: {move: chance for move, chance in enumerate(policy[position].tolist()) if chance}
        for position in turns_reached(TICTACTOE, policy, seat)
    }
    if seat == 0 and opening_forfeit(policy):
        tally[0][TICTACTOE.moves] = opening_forfeit(policy)
    return tally


def ask(
    player: Any, namespaces: Namespaces, game: Game, convention: Convention, seed: int = 0
) -> tuple[Answers, Reading]:
    """`player` is an instance, or a class, of which each seat gets one with that seat's mark."""
    if game != TICTACTOE:
        raise InputError(f"A class with field and reward plays only {TICTACTOE}, and not {game}.")
    began, is_new = time.monotonic(), isinstance(player, type)
    name = player.__name__ if is_new else type(player).__name__
    tally, estimated, instance = Tally(), False, player
    with (generators := Generators()).watched():
        generators.seed(seed)
        for seat in convention.wanted_seats:
            if is_new:
                instance = attempt(partial(str, f"{name}({MARKS[seat]!r})"), player, MARKS[seat])
            is_o = seat if is_new else getattr(player, "symbol", None) == MARKS[1]
            policy, varies = read_policy(instance, namespaces, MARKS[is_o], convention.set, SAMPLES)
            tally |= _as_tally(policy, seat)
            estimated |= varies
    answers = Answers(tally, first_pass=tally, seconds=time.monotonic() - began)
    unset = unknown_attributes(instance, namespaces, convention.set)
    return (
        replace(answers, doubt=_VARIES, samples=SAMPLES) if estimated else answers,
        Reading(f"{name}.field(board)", untrained=is_new, unset=unset),
    )


def is_run_of_class(target: Target) -> bool:
    return all(f"{target.side}.{key}" in target.params for key in ("_target_", "tell_result"))


def file_setup(target: Target, scratch: Path) -> Setup | None:
    """For a class in a .py file. Its files go into `scratch`."""
    class_name, file = target.reading and target.reading.class_name, next(iter(target.files), "")
    if not class_name or not file.endswith(".py"):
        return None
    write_files(target.files, scratch)
    return Setup(find_source(f"{scratch / file}:{class_name}"), asdict(REWARDS), tell_result=True)


def run_setup(target: Target, scratch: Path) -> Setup:
    """With the code and the settings that the run has stored. The code goes into `scratch`."""
    assert target.run
    assert target.store
    stored, params = stored_class(target.store, target.run, target.side), target.params
    write_files(stored.files, scratch)
    main = stored.main_file
    return Setup(
        Source(scratch / main, stored.files[main], stored.module_name, stored.class_name),
        {each.name: float(params[f"rewards.{each.name}"]) for each in fields(Rewards)},
        params[f"{target.side}.tell_result"] == "True",
        MARKS[SIDES.index(target.side)],
        stored.args,
        stored.eval_attrs,
    )


def _train(source: str, games: int, eval_attrs: Mapping[str, object]) -> Snapshot:
    """Runs in the worker."""
    recipe = python(source=source, eval_attrs=eval_attrs, tell_result=True)
    plan = Plan(episodes=games, checkpoints=[], rewards=REWARDS)
    *_, last = Training(recipe, as_entrant(random()), plan).advances()
    return last.kept["agent"]


def trained(target: Target, games: int, settings: Mapping[str, object], timeout: float) -> Target:
    """After games against random, if it is such a class. `settings` are set after them."""
    with scratch_folder() as folder, grading(target.title):
        if not (target.reading and (setup := file_setup(target, folder))):
            return target
        source = f"{setup.source.file}:{setup.source.class_name}"
        known = {name: each for name, each in settings.items() if name not in target.reading.unset}
        with Worker(cwd=folder, megabytes=MEGABYTES, quiet=True) as worker:
            agent = worker.call(_train, source, games, known, timeout=timeout)
    notes = [f"It was trained for {games:,} games against random, and told of its losses."]
    notes += [_VARIES] if agent.estimated else []
    reading = replace(target.reading, untrained=False, samples=SAMPLES if agent.estimated else None)
    return replace(target, agent=agent, notes=tuple(notes), reading=reading, known=None)
