"""The user's class with which a run was trained, as the run has stored it."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

import yaml

from tttlab.errors import LabError
from tttlab.tracking.run import CONFIG_FILE, Run
from tttlab.tracking.store import Store


class StoredClass(NamedTuple):
    files: dict[str, bytes]
    main_file: str
    module_name: str
    class_name: str
    args: dict[str, object]  # with their types, which a run's params do not keep
    eval_attrs: dict[str, object]


def _file_names(store: Store, run: Run, folder: str) -> list[str]:
    names = [PurePosixPath(name) for name in store.digests(run)]
    if not names and (local := store.artifact_folder(run)):  # an early run
        return [file.name for file in (local / folder).glob("*.py")]
    return [name.name for name in names if str(name.parent) == folder]


def stored_class(store: Store, run: Run, side: str) -> StoredClass:
    folder = f"source/{side}"
    place, _, class_name = run.params[f"{side}.source"].rpartition(":")
    is_file = place.endswith(".py")
    main = re.split(r"[/\\]", place)[-1] if is_file else f"{place.rpartition('.')[2]}.py"
    files = {
        name: code
        for name in {main, *_file_names(store, run, folder)}
        if (code := store.artifact(run, f"{folder}/{name}")) is not None
    }
    main = main if main in files else "__init__.py"
    text = store.artifact(run, CONFIG_FILE)
    if main not in files or text is None:
        raise LabError(f"The run has lost its {CONFIG_FILE} or its files in {folder}.")
    saved = yaml.safe_load(text)[side]
    module = main.removesuffix(".py").replace(".", "_") if is_file else place
    return StoredClass(
        files, main, module, class_name, saved["args"] or {}, saved["eval_attrs"] or {}
    )
