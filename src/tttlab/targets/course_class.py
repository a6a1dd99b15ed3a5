"""The class in the course's form behind a target, to be probed or trained."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace
from pathlib import Path

from tttlab.agents.random import random
from tttlab.bots.sources import MEGABYTES, write_files
from tttlab.course.loading import Source, find_source
from tttlab.course.probes.instance import Setup
from tttlab.course.protocol import Player
from tttlab.course.recipe import python
from tttlab.errors import InputError, LabError
from tttlab.files import scratch_folder
from tttlab.game.rules import MARKS, SEATS
from tttlab.targets.target import Target
from tttlab.tracking.stored_class import stored_class
from tttlab.training.entrant import as_entrant
from tttlab.training.plan import Plan, Rewards
from tttlab.training.snapshot import Snapshot
from tttlab.training.training import SIDES, Training
from tttlab.usercode import OverdueError, Worker

TOLD_REWARDS = Rewards(win=2, draw=1, loss=-2)
"""The course's, and a punishment for a loss. A class that comes with no run gets these."""


def is_run_of_class(target: Target) -> bool:
    return all(f"{target.side}.{key}" in target.params for key in ("_target_", "tell_result"))


def _has_course_methods(source: Source, files: Mapping[str, bytes]) -> bool:
    """Read from its text and its modules', as running a script once more can take long."""
    classes: dict[str, ast.ClassDef] = {}
    for code in [*(files[name] for name in files if name.endswith(".py")), source.code]:
        with suppress(SyntaxError, ValueError):  # in an encoding that Python does not read, say
            classes |= {n.name: n for n in ast.parse(code).body if isinstance(n, ast.ClassDef)}
    lineage, methods = [source.class_name], set()
    for name in lineage:
        if node := classes.pop(name, None):
            lineage += (ast.unparse(base).rpartition(".")[2] for base in node.bases)
            methods |= {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
        elif name == Player.__name__:  # tttlab's own
            methods.add("reward")
    return {"field", "reward"} <= methods


def file_setup(target: Target, scratch: Path) -> Setup | None:
    """For FILE.py:Class, if the class is written for the course. Its files go into `scratch`."""
    if target.run or not re.fullmatch(r".+\.py:\w+", target.pinned):
        return None
    source = find_source(target.pinned)
    if not _has_course_methods(source, target.files):
        return None
    write_files(target.files, scratch)
    source = replace(source, file=scratch / source.file.name)
    return Setup(source, asdict(TOLD_REWARDS), tell_result=True)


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


def _train(source: str, games: int, eval_attrs: Mapping[str, object]) -> tuple[Snapshot, int]:
    """Runs in the worker. Also returns how often the class was asked in a position."""
    recipe = python(source=source, eval_attrs=eval_attrs, tell_result=True)
    plan = Plan(episodes=games, checkpoints=[], rewards=TOLD_REWARDS)
    *_, last = Training(recipe, as_entrant(random()), plan).advances()
    return last.kept["agent"], recipe.samples


def trained(target: Target, games: int, eval_attrs: Mapping[str, object], timeout: float) -> Target:
    """After games against random, if it is such a class. `eval_attrs` are set after them."""
    with scratch_folder() as folder:
        if not (setup := file_setup(target, folder)):
            return target
        source = f"{setup.source.file}:{setup.source.class_name}"
        try:
            with Worker(cwd=folder, megabytes=MEGABYTES, quiet=True) as worker:
                agent, samples = worker.call(_train, source, games, eval_attrs, timeout=timeout)
        except LabError as error:
            advice = "\nAllow more with --timeout." if isinstance(error, OverdueError) else ""
            raise InputError(f"{target.title} cannot be trained. {error}{advice}") from error
    note = f"It was trained for {games:,} games against random, and told of its losses."
    reading = (target.reading or {}) | {"basis": "declared", "seats": list(SEATS), "notes": [note]}
    reading |= {"untrained": False, "samples": samples if agent.estimated else None}
    return Target(target.title, agent, pinned=target.pinned, reading=reading, files=target.files)
