"""From a TARGET's name to its player."""

from pathlib import Path

from tttlab.agents.minimax import minimax
from tttlab.bots.reading import Pins
from tttlab.bots.sources import SUFFIXES, TIMEOUT, Progress, read_file
from tttlab.errors import InputError
from tttlab.game.rules import TICTACTOE
from tttlab.game.tictactoe import RANDOM_POLICY
from tttlab.targets.target import Target
from tttlab.tracking.address import resolve_address
from tttlab.tracking.reading import chosen_seed, find_run, load_agent
from tttlab.tracking.run import FINISHED
from tttlab.tracking.store import open_store, store_as_input
from tttlab.training.snapshot import Snapshot


def split_file(name: str) -> tuple[Path, str | None] | None:
    """The path and the NAME in `FILE[:NAME]`, or None if it stands for no file."""
    if name in ("latest", "minimax", "random"):
        return None
    file, _, inner = name.rpartition(":")
    if Path(file).suffix.lower() in SUFFIXES and all(map(str.isidentifier, inner.split("."))):
        return Path(file).expanduser(), inner
    path = Path(name).expanduser()
    try:
        is_file = path.exists() and not path.is_dir()
    except OSError:  # a run's name can be too long for a file's
        is_file = False
    # A run may be named after its bot, as in agent.source=bot.py
    return (
        (path, None) if is_file or (path.suffix.lower() in SUFFIXES and "=" not in name) else None
    )


def resolve(
    name: str,
    *,
    seed: int | None = None,
    side: str = "agent",
    uri: str | None = None,
    pins: Pins | None = None,
    timeout: float = TIMEOUT,
    progress: Progress = lambda text, share: None,
) -> Target:
    """`seed`, `side` and `uri` choose within a run. The other three are for a file."""
    if not name:
        raise InputError("TARGET is empty. Name a run, a file, minimax or random.")
    if name in ("minimax", "random"):
        policy = minimax().chances if name == "minimax" else RANDOM_POLICY
        return Target(name, Snapshot(TICTACTOE, policy), pinned=name)
    if (file := split_file(name)) is None:
        return _from_run(name, seed, side, uri)
    path, inner = file
    bot, files = read_file(path, inner, pins or Pins(), timeout, progress)
    pinned = f"{name}:{bot.name}" if bot.name and not inner else name
    return Target.of_bot(name, bot, pinned=pinned, files=files)


def _from_run(name: str, seed: int | None, side: str, uri: str | None) -> Target:
    warnings = []
    with store_as_input():
        store = open_store(resolve_address(uri), writing=False)
        run = find_run(store, name)
        if name == "latest" and (newest := store.latest_run()) and newest.id != run.id:
            warnings.append(f"The later run {newest} is {newest.status}, and is passed over.")
        seed = chosen_seed(run, seed)
        agent = load_agent(store, run, side, seed)
    whose = "The opponent in " if side == "opponent" else ""
    state = "" if run.status == FINISHED else f" ({run.status})"
    episodes = f"{agent.episodes:,} episode{'s' * (agent.episodes != 1)}"
    return Target(
        f"{whose}{run}, seed {seed}, after {episodes}{state}",
        agent,
        params=run.params,
        side=side,
        seed=seed,
        pinned=run.id,
        warnings=tuple(warnings),
        run=run,
        store=store,
    )
