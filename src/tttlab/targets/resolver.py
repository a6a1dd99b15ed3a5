"""From a TARGET's name to its player."""

from collections.abc import Callable
from pathlib import Path

from tttlab.agents.minimax import minimax_policy
from tttlab.bots import pipe, sources
from tttlab.bots.reading import Bot, Pins
from tttlab.bots.sources import TIMEOUT, Progress, read_file
from tttlab.bots.tables.saved import read_policy_table
from tttlab.errors import InputError
from tttlab.formats.policy_csv import ForeignLayout
from tttlab.game.fieldsets import random_policy
from tttlab.game.rules import TICTACTOE, Rules, require_same_game
from tttlab.game.tables import Policy
from tttlab.targets.target import Target
from tttlab.tracking.address import resolve_address
from tttlab.tracking.reading import chosen_seed, find_run, load_agent
from tttlab.tracking.run import FINISHED
from tttlab.tracking.store import open_store, store_as_input
from tttlab.training.snapshot import Snapshot

BUILT_IN: dict[str, Callable[[Rules], Policy]] = {
    "minimax": minimax_policy,
    "random": random_policy,
}
SUFFIXES = (*sources.SUFFIXES, *pipe.SUFFIXES)
PACKED = (".zip", ".rar", ".7z", ".tar", ".tgz", ".pdf", ".doc", ".docx", ".odt")
"""What students hand in instead of a file that can be read."""


def split_file(name: str) -> tuple[Path, str | None] | None:
    """The path and the NAME in `FILE[:NAME]`, or None if it stands for no file."""
    if name in ("latest", *BUILT_IN):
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
    if is_file or (path.suffix.lower() in SUFFIXES and "=" not in name):
        return path, None
    return None


def is_run(name: str) -> bool:
    return bool(name) and name not in BUILT_IN and split_file(name) is None


def game_of_run(name: str, uri: str | None, seed: int | None = None) -> Rules:
    with store_as_input():
        return find_run(open_store(resolve_address(uri), writing=False), name, seed).game


def only_tictactoe(what: object, game: Rules) -> InputError:
    return InputError(
        f"{what} cannot play {game}: scripts, functions and saved tables are read only as "
        f"{TICTACTOE}. Other games take a policy table, an array for Rules.boards, or --exec."
    )


def resolve(
    name: str,
    *,
    game: Rules | None = None,
    seed: int | None = None,
    side: str = "agent",
    uri: str | None = None,
    pins: Pins | None = None,
    command: str | None = None,
    timeout: float = TIMEOUT,
    progress: Progress = lambda text, share: None,
) -> Target:
    """A run knows its game, and others play tic-tac-toe unless `game` is given.

    `seed`, `side` and `uri` choose within a run. The rest are for a file, which `command` runs.
    """
    if not name:
        raise InputError("TARGET is empty. Name a run, a file, minimax or random.")
    if name in BUILT_IN:
        game = game or TICTACTOE
        return Target(name, Snapshot(game, BUILT_IN[name](game)), pinned=name)
    if (file := split_file(name)) is None:
        return _from_run(name, game, seed, side, uri)
    (path, inner), game, pins = file, game or TICTACTOE, pins or Pins()
    if command:
        bot = pipe.read_program(command, path, game, pins, timeout)
    elif path.suffix.lower() in pipe.SUFFIXES:
        raise InputError(
            f"{path} is not in Python. Have it read a board on a line and write its move on a "
            'line, and say how to run it, as in --exec "node {}" or --exec "java {}".'
        )
    elif path.suffix.lower() in PACKED:
        raise InputError(f"{path} is an archive or a document. Take the bot's own file out of it.")
    elif game != TICTACTOE:
        bot = _policy_table(game, path, pins)
    else:
        bot, files = read_file(path, inner, pins, timeout, progress)
        pinned = f"{name}:{bot.name}" if bot.name and not inner else name
        return Target.of_bot(name, bot, pinned=pinned, files=files)
    return Target.of_bot(name, bot, pinned=name, files={path.name: path.read_bytes()})


def _policy_table(game: Rules, path: Path, pins: Pins) -> Bot:
    if path.suffix.lower() in {*sources.SUFFIXES} - {".csv", ".tsv", ".txt"}:
        raise only_tictactoe(path, game)
    try:
        return read_policy_table(game, path, pins)
    except ForeignLayout as error:
        raise InputError(f"{error} Only a policy table can play {game}.") from error


def _from_run(
    name: str, game: Rules | None, seed: int | None, side: str, uri: str | None
) -> Target:
    warnings = []
    with store_as_input():
        store = open_store(resolve_address(uri), writing=False)
        run = find_run(store, name, seed)
        require_same_game(run.game, f"Run {run}", game or run.game, "everything else here")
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
