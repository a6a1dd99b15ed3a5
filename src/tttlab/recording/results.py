"""What a run leaves behind, and how that gets into the store however the run ended."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from tttlab.errors import describe
from tttlab.files import scratch_folder
from tttlab.formats.saved_agent import write_agent
from tttlab.game.tables import Game
from tttlab.reporting.explorer import explorer_page, has_page
from tttlab.reporting.learning_curve import save_learning_curve
from tttlab.tracking.recorder import ARTIFACTS, Recorder, UnsentError
from tttlab.tracking.run import (
    CONFIG_FILE,
    CURVES_FILE,
    EXPLORER_FILE,
    FAILED,
    FIGURE_FILE,
    agent_file,
)
from tttlab.training.snapshot import Snapshot

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, kw_only=True)
class Results:
    """A run that failed before its first checkpoint has only its name, config and sources."""

    game: Game
    name: str
    config: Mapping[str, Any]  # becomes config.yaml as it is
    sources: Mapping[str, Mapping[str, bytes]]  # the user's files, by side and name
    curves: pd.DataFrame | None = None  # a row per seed and checkpoint
    snapshots: Mapping[tuple[str, int], Snapshot] = field(default_factory=dict)  # by side and seed
    window: int = 0  # the games behind each windowed rate, if the curves have those


@dataclass(frozen=True)
class Ending:
    status: str
    cause: str = ""  # of a failure
    unsent: str = ""  # the folder in which the run waits for the store


def store_results(
    recorder: Recorder,
    results: Results,
    ending: Ending,
    wants_stop: Callable[[], bool],
    on_wait: Callable[[str], None],
) -> Ending:
    """End a started run. Returns `ending`, or a FAILED one if the run is not stored whole."""
    with scratch_folder() as folder:
        try:
            _write_artifacts(results, folder / ARTIFACTS)
        except Exception as error:  # the metrics are still worth storing
            if isinstance(error, OSError):  # a file may be cut short, and room is needed
                shutil.rmtree(folder / ARTIFACTS, ignore_errors=True)
            cause = f"The artifacts could not be written to {folder.parent}: {describe(error)}"
            ending = Ending(FAILED, f"{ending.cause}\n{cause}".strip())
        try:
            recorder.finish(ending.status, ending.cause, folder, wants_stop, on_wait)
        except UnsentError as error:
            return Ending(FAILED, str(error), str(error.folder))
    return ending


def _write_artifacts(results: Results, folder: Path) -> None:
    def place(name: str) -> Path:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    config = yaml.dump(results.config, Dumper=_ConfigDumper, sort_keys=False, allow_unicode=True)
    place(CONFIG_FILE).write_bytes(config.encode())
    for side, files in results.sources.items():
        for name, content in files.items():
            place(f"source/{side}/{name}").write_bytes(content)

    for (side, seed), snapshot in results.snapshots.items():
        write_agent(snapshot, place(agent_file(side, seed)))
    if (curves := results.curves) is not None:
        _write_curves(curves, place(CURVES_FILE))
        if len(curves):
            save_learning_curve(
                results.game, curves, results.name, results.window, place(FIGURE_FILE)
            )
    seeds = [seed for side, seed in results.snapshots if side == "agent"]
    if seeds and has_page(results.game):
        seed = min(seeds)
        page = explorer_page(results.snapshots["agent", seed], f"{results.name}, seed {seed}")
        place(EXPLORER_FILE).write_bytes(page.encode())


class _ConfigDumper(yaml.SafeDumper):
    """Quotes every text that OmegaConf could read as something else, such as the run id 12e45."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = None if data.replace(".", "_").isidentifier() else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data.replace("${", "\\${"), style)


_ConfigDumper.add_representer(str, _ConfigDumper.represent_str)


def _write_curves(curves: pd.DataFrame, path: Path) -> None:
    """In pieces, as converting all at once would double the memory that many seeds need."""
    schema = pa.Schema.from_pandas(curves, preserve_index=False)
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for start in range(0, len(curves), _ROWS_AT_ONCE):
            writer.write_table(pa.Table.from_pandas(curves[start : start + _ROWS_AT_ONCE], schema))
