"""The files that a run stores."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from tttlab.formats.saved_agent import write_agent
from tttlab.jobs.job import Job
from tttlab.reporting.explorer import explorer_page
from tttlab.reporting.learning_curve import save_learning_curve
from tttlab.tracking.run import CONFIG_FILE, CURVES_FILE, EXPLORER_FILE, FIGURE_FILE, agent_file
from tttlab.training.training import Training

_ROWS_AT_ONCE = 50_000


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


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


def write_artifacts(
    job: Job, training: Training, sources: dict[str, dict[str, bytes]], folder: Path
) -> None:
    rerun = job.config | {"resume": False}
    text = yaml.dump(rerun, Dumper=_ConfigDumper, sort_keys=False, allow_unicode=True)
    _write(folder / CONFIG_FILE, text.encode())
    for side, files in sources.items():
        for name, content in files.items():
            _write(folder / "source" / side / name, content)

    curves = training.curves()
    _write_curves(curves, folder / CURVES_FILE)
    for (side, seed), snapshot in training.snapshots.items():
        (folder / agent_file(side, seed)).parent.mkdir(exist_ok=True)
        write_agent(snapshot, folder / agent_file(side, seed))
    if len(curves):
        save_learning_curve(curves, job.name, training.plan.window, folder / FIGURE_FILE)
    if first := training.snapshots.get(("agent", training.plan.seed)):
        page = explorer_page(first, f"{job.name}, seed {training.plan.seed}")
        _write(folder / EXPLORER_FILE, page.encode())
