"""Finding a stored run, and reading its curves and agents."""

import re
from typing import TYPE_CHECKING, Any

from tttlab.errors import InputError, suggest
from tttlab.exact.outcomes import BY_SEAT
from tttlab.formats import game_by_name, require_known_format
from tttlab.formats.saved_agent import read_agent
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Game
from tttlab.invocation import command_line
from tttlab.tracking.digests import damaged
from tttlab.tracking.identity import settings_of
from tttlab.tracking.run import (
    CONFIG_FILE,
    CURVES_FILE,
    DIGESTS_TAG,
    FINISHED,
    FORMAT_TAG,
    KILLED,
    NAME_TAG,
    SHORT_NAME_TAG,
    Run,
    agent_file,
)
from tttlab.tracking.store import Store
from tttlab.training.checkpoints import RATES
from tttlab.training.sizes import is_large, kept_seeds
from tttlab.training.snapshot import Snapshot
from tttlab.training.training import SIDES

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LISTED = 8
_ROUNDING = 1e-9


def find_run(store: Store, reference: str, seed: int | None = None) -> Run:
    """The run that an id, a unique prefix of one, a name or `latest` stands for.

    Where seeds are runs of their own, as those of a tracked loop are, `seed` picks among them.
    """
    if reference == "latest":
        return _latest(store, seed)
    matches = find_runs(store, reference)
    if seed is not None:
        matches = [run for run in matches if seed in run.seeds] or matches
    if len(matches) > 1:
        how = "by its id, or by --seed" if len({run.seeds for run in matches}) > 1 else "by its id"
        raise InputError(
            f"{reference!r} fits {len(matches)} runs. Name one {how}:{listed(matches)}"
        )
    return matches[0]


def find_runs(store: Store, reference: str) -> list[Run]:
    """All that `reference` fits, the latest first. Raises InputError if it fits none."""
    if reference == "latest":
        return [_latest(store, None)]
    runs = list(store.runs())
    if matches := _matching(runs, reference):
        return matches
    if deleted := _matching(list(store.deleted_runs()), reference):
        raise InputError(
            f"Run {deleted[0]} was deleted. To use it, restore it or its experiment in MLflow."
        )
    raise InputError(
        f"{store.address} holds no run {reference!r}."
        f"{suggest(reference, ['latest', *(run.name for run in runs)])}"
        + (f" The latest are:{listed(runs)}" if runs else "")
    )


def _latest(store: Store, seed: int | None) -> Run:
    # A run whose process died is marked KILLED too, but has saved nothing.
    usable = (
        run
        for run in store.runs(page=20)
        if run.status == FINISHED or (run.status == KILLED and store.artifact(run, CONFIG_FILE))
    )
    if (latest := next(usable, None)) is None:
        raise InputError(f"{store.address} holds no finished run yet. Train an agent first.")
    if seed is None or seed in latest.seeds:
        return latest

    def configuration(run: Run) -> object:
        return run.experiment_id, settings_of(run.params, run.tags)

    siblings = (run for run in usable if configuration(run) == configuration(latest))
    return next((run for run in siblings if seed in run.seeds), latest)


def _matching(runs: list[Run], reference: str) -> list[Run]:
    """The runs that `reference` fits in the most exact way in which it fits any."""
    is_prefix = re.fullmatch("[0-9a-f]+", reference)
    return (
        [run for run in runs if reference in (run.id, run.name)]
        or [run for run in runs if reference in map(run.tags.get, (NAME_TAG, SHORT_NAME_TAG))]
        or [run for run in runs if is_prefix and run.id.startswith(reference)]
    )


def listed(runs: list[Run]) -> str:
    """A line for each of the first few, to end a message with."""
    return "".join(
        f"\n  {run.id[:12]}  {run.status}  {run.name}, {_held(run)}" for run in runs[:_LISTED]
    )


def _held(run: Run) -> str:
    seeds = run.seeds
    return f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds.start}"


_graphs: dict[tuple[str, str], Game] = {}  # by name and key


def game_of(store: Store, run: Run) -> Game:
    """Raises InputError for a run that only a later release can read, or that has lost its game."""
    require_known_format(version := int(run.tags[FORMAT_TAG]), f"Run {run}")
    if version < 3:
        return game_by_name(version, run.params.get("game"))
    if (known := (run.params.get("game", ""), run.params.get("game.key", ""))) not in _graphs:
        name = agent_file("agent", chosen_seed(run, None))
        if not (content := store.artifact(run, name)):
            raise InputError(f"Run {run} is {run.status}, and has no {name}, which holds its game.")
        _graphs[known] = read_agent(content, f"The saved agent {name} of run {run}").game
    return _graphs[known]


def chosen_seed(run: Run, seed: int | None) -> int:
    if not run.seeds:
        raise InputError(f"Run {run} ended before it began, and saved no agent. Run it again.")
    if seed is not None and seed not in run.seeds:
        raise InputError(f"Run {run} holds {_held(run)}, not seed {seed}.")
    return run.seeds[0] if seed is None else seed


def load_agent(store: Store, run: Run, side: str, seed: int) -> Snapshot:
    game = game_of(store, run)
    kept = kept_seeds(game)
    if side == "opponent" and run.params.get("opponent") == "self":
        side = "agent"
    if content := store.artifact(run, agent_file(side, seed)):
        return read_agent(content, f"The saved agent {agent_file(side, seed)} of run {run}")
    if seed not in run.seeds[:kept]:
        folder = store.artifact_folder(run)
        config = str(folder / CONFIG_FILE) if folder else CONFIG_FILE
        raise InputError(
            f"A run of {game} keeps the agents of its {kept} lowest seeds. To get that of seed "
            f"{seed}, {'' if folder else f'download the {CONFIG_FILE} of the run and '}run: "
            + command_line("--config-name", config, f"seed={seed}", "seeds=1")
        )
    if side == "opponent" and run.params.get("opponent") == "mcts":
        raise InputError("A run keeps no search that was its opponent. Grade it with agent=mcts.")
    if side == "opponent" and is_large(game):
        raise InputError(f"A run of {game} keeps no opponent that does not learn.")
    if run.status != FINISHED:
        raise InputError(f"Run {run} is {run.status}, and has saved no agent for seed {seed}.")
    raise InputError(
        f"The agent of run {run} is missing or empty. Keep mlartifacts/ beside the store."
    )


def is_whole(store: Store, run: Run) -> bool:
    """Whether all that a run stored is still there, and undamaged."""
    try:
        kept = kept_seeds(game_of(store, run))
        if DIGESTS_TAG in run.tags:
            return store.has_all_artifacts(run)
        load_curves(store, run)
        for seed in run.seeds[:kept]:
            for side in SIDES:
                load_agent(store, run, side, seed)
        return bool(store.artifact(run, CONFIG_FILE))
    except InputError:
        return False


def load_curves(store: Store, run: Run) -> dict[str, "NDArray[Any]"]:
    """The columns of a run's curves, ordered by seed and then by episode."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    game = game_of(store, run)
    content = store.artifact(run, CURVES_FILE)
    if content is None:
        raise InputError(f"Run {run} has no {CURVES_FILE}. Keep mlartifacts/ beside the store.")
    try:
        table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        table = table.sort_by([("seed", "ascending"), ("episode", "ascending")])
        curves = {name: table[name].to_numpy() for name in table.column_names}
        if game == TICTACTOE:
            _add_later_metrics(curves)
        if DIGESTS_TAG in run.tags or run.status != FINISHED or _agree(curves, run):
            return curves
    except (pa.ArrowException, OSError, ValueError, TypeError, KeyError) as error:
        raise damaged(run, CURVES_FILE) from error
    raise damaged(run, CURVES_FILE)


def _add_later_metrics(curves: dict[str, "NDArray[Any]"]) -> None:
    """Those that older runs lack, and that follow from what they have."""
    curves.setdefault("exact/optimal", curves["exact/unbeatable"])  # as the game is drawn
    for prefix in ("exact", "opponent_exact"):
        if f"{prefix}/first/win" in curves:
            both = curves[f"{prefix}/first/win"] + curves[f"{prefix}/second/win"]
            curves.setdefault(f"{prefix}/win", both / 2)


def _agree(curves: dict[str, "NDArray[Any]"], run: Run) -> bool:
    """Where a run has no digests, its metrics are at least a second copy of its final means."""
    last = curves["episode"] == curves["episode"].max()
    means = {name: mean for name, mean in run.metrics.items() if name in curves}
    shares = [name for name in means if name in (*RATES, *(f"exact/{each}" for each in BY_SEAT))]
    return all(abs(curves[name][last].mean() - means[name]) < _ROUNDING for name in means) and all(
        (abs(curves[name] - 0.5) < 0.5 + _ROUNDING).all() for name in shares
    )
