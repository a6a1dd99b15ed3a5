"""Finding a stored run, and reading its curves and agents."""

import re
from typing import TYPE_CHECKING, Any

from tttlab.errors import InputError, suggest
from tttlab.formats import require_known_format
from tttlab.formats.saved_agent import read_agent
from tttlab.invocation import command_line
from tttlab.tracking.digests import damaged
from tttlab.tracking.run import (
    CONFIG_FILE,
    CURVES_FILE,
    DIGESTS_TAG,
    FINISHED,
    FORMAT_TAG,
    KILLED,
    Run,
    agent_file,
)
from tttlab.tracking.store import Store
from tttlab.training.sizes import KEPT_SEEDS
from tttlab.training.snapshot import Snapshot
from tttlab.training.training import SIDES

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LISTED = 8
_ROUNDING = 1e-9


def find_run(store: Store, reference: str) -> Run:
    """The run that an id, a unique prefix of one, a name or `latest` stands for."""
    experiment_ids = list(store.experiments().values())
    if reference == "latest":
        for run in store.runs(experiment_ids, page=20):
            # A run whose process died is marked KILLED too, but has saved nothing.
            if run.status == FINISHED or (
                run.status == KILLED and store.artifact(run, CONFIG_FILE)
            ):
                return run
        raise InputError(f"{store.address} holds no finished run yet. Train an agent first.")

    runs = list(store.runs(experiment_ids))
    matches = [run for run in runs if reference in (run.id, run.name)]
    if not matches:  # the first release put the words of a name in another order
        matches = [run for run in runs if sorted(run.name.split()) == sorted(reference.split())]
    if not matches and re.fullmatch("[0-9a-f]+", reference):
        matches = [run for run in runs if run.id.startswith(reference)]
    if len(matches) == 1:
        return matches[0]
    listed = "".join(
        f"\n  {run.id[:12]}  {run.status}  {run.name}" for run in (matches or runs)[:_LISTED]
    )
    if matches:
        raise InputError(f"{reference!r} fits {len(matches)} runs. Name one by its id:{listed}")
    raise InputError(
        f"{store.address} holds no run {reference!r}."
        f"{suggest(reference, ['latest', *(run.name for run in runs)])}"
        + (f" The latest are:{listed}" if runs else "")
    )


def _require_readable(run: Run) -> None:
    require_known_format(int(run.tags[FORMAT_TAG]), f"Run {run}")


def chosen_seed(run: Run, seed: int | None) -> int:
    if "seed" not in run.params:
        raise InputError(f"Run {run} ended before it began, and saved no agent. Run it again.")
    first, count = int(run.params["seed"]), int(run.params["seeds"])
    if seed is not None and not first <= seed < first + count:
        held = f"seeds {first} to {first + count - 1}" if count > 1 else f"seed {first}"
        raise InputError(f"Run {run} holds {held}, not seed {seed}.")
    return first if seed is None else seed


def load_agent(store: Store, run: Run, side: str, seed: int) -> Snapshot:
    _require_readable(run)
    if side == "opponent" and run.params.get("opponent") == "self":
        side = "agent"
    if content := store.artifact(run, agent_file(side, seed)):
        return read_agent(content, f"The saved agent {agent_file(side, seed)} of run {run}")
    if seed - int(run.params["seed"]) >= KEPT_SEEDS:
        folder = store.artifact_folder(run)
        config = str(folder / CONFIG_FILE) if folder else CONFIG_FILE
        raise InputError(
            f"A run keeps the agents of its {KEPT_SEEDS} lowest seeds. To get that of seed {seed}, "
            f"{'' if folder else f'download the {CONFIG_FILE} of the run and '}run: "
            + command_line("--config-name", config, f"seed={seed}", "seeds=1")
        )
    if run.status != FINISHED:
        raise InputError(f"Run {run} is {run.status}, and has saved no agent for seed {seed}.")
    raise InputError(
        f"The agent of run {run} is missing or empty. Keep mlartifacts/ beside the store."
    )


def is_whole(store: Store, run: Run) -> bool:
    """Whether all that a run stored is still there, and undamaged."""
    _require_readable(run)
    try:
        if DIGESTS_TAG in run.tags:
            return store.has_all_artifacts(run)
        load_curves(store, run)
        first = chosen_seed(run, None)
        for seed in range(first, first + min(int(run.params["seeds"]), KEPT_SEEDS)):
            for side in SIDES:
                load_agent(store, run, side, seed)
        return bool(store.artifact(run, CONFIG_FILE))
    except InputError:
        return False


def load_curves(store: Store, run: Run) -> dict[str, "NDArray[Any]"]:
    """The columns of a run's curves, ordered by seed and then by episode."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    _require_readable(run)
    content = store.artifact(run, CURVES_FILE)
    if content is None:
        raise InputError(f"Run {run} has no {CURVES_FILE}. Keep mlartifacts/ beside the store.")
    try:
        table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        table = table.sort_by([("seed", "ascending"), ("episode", "ascending")])
        curves = {name: table[name].to_numpy() for name in table.column_names}
        if DIGESTS_TAG in run.tags or run.status != FINISHED or _agree(curves, run):
            return curves
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise damaged(run, CURVES_FILE) from error
    raise damaged(run, CURVES_FILE)


def _agree(curves: dict[str, "NDArray[Any]"], run: Run) -> bool:
    """Where a run has no digests, its metrics are at least a second copy of its final means."""
    last = curves["episode"] == curves["episode"].max()
    return all(
        abs(curves[name][last].mean() - mean) < _ROUNDING
        and (abs(curves[name] - 0.5) < 0.5 + _ROUNDING).all()  # each is a fraction
        for name, mean in run.metrics.items()
        if name in curves
    )
