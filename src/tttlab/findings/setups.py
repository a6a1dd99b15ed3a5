"""The class behind a target, and the terms on which to probe it."""

import ast
import re
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath

import yaml

from tttlab.course.loading import Source, find_source
from tttlab.errors import LabError
from tttlab.findings.pupil import Setup
from tttlab.game.rules import MARKS
from tttlab.targets import Target
from tttlab.tracking.run import CONFIG_FILE
from tttlab.training.plan import Rewards
from tttlab.training.training import SIDES

TOLD_REWARDS = Rewards(win=2, draw=1, loss=-2)
"""The course's, and a punishment for a loss. A class that comes with no run is probed on these."""


def is_run_of_class(target: Target) -> bool:
    return all(f"{target.side}.{key}" in target.params for key in ("_target_", "tell_result"))


def _has_course_methods(source: Source) -> bool:
    """Read from the text, as running a script once more can take long."""
    try:
        body = ast.parse(source.code).body
    except (SyntaxError, ValueError):  # in an encoding that Python does not read, say
        return False
    classes = {node.name: node for node in body if isinstance(node, ast.ClassDef)}
    lineage, methods = [source.class_name], set()
    for name in lineage:
        if node := classes.pop(name, None):
            lineage += map(ast.unparse, node.bases)
            methods |= {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
    return {"field", "reward"} <= methods


def file_setup(target: Target, scratch: Path) -> Setup | None:
    """For FILE.py:Class, if the class is written for the course. Its files go into `scratch`."""
    if target.run or not re.fullmatch(r".+\.py:\w+", target.pinned):
        return None
    source = find_source(target.pinned)
    if not _has_course_methods(source):
        return None
    # It may save its table beside its file, where the user's trained one is.
    for name, content in target.files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(content)
    source = replace(source, file=scratch / source.file.name)
    return Setup(source, asdict(TOLD_REWARDS), tell_result=True)


def _stored_names(target: Target, folder: str) -> list[str]:
    assert target.run
    assert target.store
    names = [PurePosixPath(name) for name in target.store.digests(target.run)]
    if not names and (local := target.store.artifact_folder(target.run)):  # an early run
        return [file.name for file in (local / folder).glob("*.py")]
    return [name.name for name in names if str(name.parent) == folder]


def run_setup(target: Target, scratch: Path) -> Setup:
    """From the code and the config that the run has stored. The code is put into `scratch`."""
    assert target.run
    assert target.store
    folder = f"source/{target.side}"
    place, _, class_name = target.params[f"{target.side}.source"].rpartition(":")
    is_file = place.endswith(".py")
    main = re.split(r"[/\\]", place)[-1] if is_file else f"{place.rpartition('.')[2]}.py"

    files = {}
    for name in {main, *_stored_names(target, folder)}:
        if (code := target.store.artifact(target.run, f"{folder}/{name}")) is not None:
            (scratch / name).write_bytes(code)
            files[name] = code
    main = main if main in files else "__init__.py"
    text = target.store.artifact(target.run, CONFIG_FILE)
    if main not in files or text is None:
        raise LabError(f"The run has lost its {CONFIG_FILE} or its files in {folder}.")

    config = yaml.safe_load(text)
    settings = config[target.side]
    module = Path(main).stem.replace(".", "_") if is_file else place
    return Setup(
        Source(scratch / main, files[main], module, class_name),
        asdict(Rewards(**config["rewards"])),
        settings["tell_result"],
        MARKS[SIDES.index(target.side)],
        settings["args"] or {},
        settings["eval_attrs"] or {},
    )
