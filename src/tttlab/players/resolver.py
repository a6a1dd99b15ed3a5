"""From a TARGET's name to its player."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from tttlab.agents.minimax import minimax_policy
from tttlab.errors import InputError
from tttlab.formats.policy_csv import read_policy
from tttlab.formats.saved_agent import is_saved_agent, read_agent
from tttlab.game.fieldsets import random_policy
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import SEATS, Game, Policy, require_same_game, tables_of
from tttlab.players import program, python_file
from tttlab.players.convention import Convention
from tttlab.players.target import Reading, Target, grading
from tttlab.tracking.address import resolve_address
from tttlab.tracking.reading import chosen_seed, find_run, game_of, load_agent
from tttlab.tracking.run import FINISHED
from tttlab.tracking.store import open_store, store_as_input
from tttlab.training.sampling import with_search
from tttlab.training.snapshot import Snapshot

TIMEOUT = 600.0
BUILT_IN: dict[str, Callable[[Game], Policy]] = {
    "minimax": minimax_policy,
    "random": random_policy,
}
TABLES = (".csv", ".tsv", ".txt", ".npz")
SAVED = (".json", ".npy", ".pkl", ".pickle", ".p", ".joblib", ".dat", ".pt", ".pth", ".h5")
"""What other programs save. It does not say how it is played."""
PACKED = (".zip", ".rar", ".7z", ".tar", ".tgz", ".pdf", ".doc", ".docx", ".odt")
"""What students hand in instead of a file that can be read."""
SUFFIXES = (*python_file.SUFFIXES, *program.SUFFIXES, *TABLES, *SAVED)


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


def own_game(name: str, uri: str | None, seed: int | None = None) -> Game | None:
    """That of a run or a saved agent. Other targets play whichever game they are given."""
    if is_run(name):
        with store_as_input():
            store = open_store(resolve_address(uri), writing=False)
            return game_of(store, find_run(store, name, seed))
    if (file := split_file(name)) and is_saved_agent(file[0]):
        return read_agent(file[0].read_bytes(), name).game
    return None


def resolve(
    name: str,
    *,
    game: Game | None = None,
    seed: int | None = None,
    side: str = "agent",
    uri: str | None = None,
    convention: Convention | None = None,
    command: str | None = None,
    timeout: float = TIMEOUT,
) -> Target:
    """A run and a saved agent know their game. Others play tic-tac-toe unless `game` is given.

    `seed`, `side` and `uri` choose within a run. The rest are for a file, which `command` runs.
    """
    convention = convention or Convention()
    if not name:
        raise InputError("TARGET is empty. Name a run, a file, minimax or random.")
    if name in BUILT_IN:
        game = game or TICTACTOE
        target = Target(name, Snapshot(game, BUILT_IN[name](game)), pinned=name)
    elif file := split_file(name):
        target = _from_file(*file, game, convention, command, timeout)
        target = replace(target, title=name, pinned=name)
    else:
        target = _from_run(name, game, seed, side, uri)
    return in_seats(_with_search(target, convention), convention)


def _with_search(target: Target, convention: Convention) -> Target:
    """A saved alphazero has one thing to --set."""
    count = convention.set.get("eval_simulations")
    if count is None or target.reading:
        return target
    params = target.params | {f"{target.side}.eval_simulations": str(count)}
    return replace(target, agent=with_search(target.agent, count), params=params)


def in_seats(target: Target, convention: Convention) -> Target:
    """Leave out the seat that the user does not want."""
    if not (seats := [seat for seat in target.seats if seat in convention.wanted_seats]):
        raise InputError(f"{target.title} does not cover the {convention.seats} seat.")
    return replace(target, seats=seats)


def _from_file(
    path: Path,
    name: str | None,
    game: Game | None,
    convention: Convention,
    command: str | None,
    timeout: float,
) -> Target:
    suffix = path.suffix.lower()
    if command:
        seats = convention.wanted_seats
        return program.read_program(command, path, game or TICTACTOE, seats, timeout)
    if suffix in python_file.SUFFIXES:
        return python_file.read_python(path, name, game or TICTACTOE, convention, timeout)
    if is_saved_agent(path):
        agent = read_agent(content := path.read_bytes(), str(path))
        require_same_game(agent.game, str(path), game or agent.game, "everything else here")
        return Target("", agent, files={path.name: content})
    with grading(path):
        path.stat()
        _refuse_other_kinds(path)
    return _policy_table(game or TICTACTOE, path)


def _refuse_other_kinds(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in program.SUFFIXES:
        raise InputError(
            "It is not in Python. Have it read a board on a line and write its move on a line, "
            'and say how to run it, as in --exec "node {}" or --exec "java {}".'
        )
    if suffix in PACKED:
        raise InputError("It is an archive or a document. Take the bot's own file out of it.")
    if suffix in (*SAVED, ".npz"):
        raise InputError(
            "A saved table or network does not say how it is played. Check a Python file beside "
            f"it that loads it, and has this function:{python_file.ADAPTER}"
        )


def _policy_table(game: Game, path: Path) -> Target:
    policy, seats, gaps = read_policy(game, path)
    known = np.asarray(policy.any(axis=1))
    known[0] = True  # there, zeros mean that it names no move
    known &= np.isin(tables_of(game).mover, seats)
    policy[~known] = random_policy(game, np.flatnonzero(~known))
    return Target(
        "",
        Snapshot(game, policy),
        seats,
        notes=tuple(f"The {SEATS[seat]} seat is left out: it has {gaps[seat]}." for seat in gaps),
        reading=Reading("a policy table"),
        known=known,
        files={path.name: path.read_bytes()},
    )


def _from_run(name: str, game: Game | None, seed: int | None, side: str, uri: str | None) -> Target:
    notes = []
    with store_as_input():
        store = open_store(resolve_address(uri), writing=False)
        run = find_run(store, name, seed)
        own = game_of(store, run)
        require_same_game(own, f"Run {run}", game or own, "everything else here")
        if name == "latest" and (newest := store.latest_run()) and newest.id != run.id:
            notes.append(f"The later run {newest} is {newest.status}, and is passed over.")
        seed = chosen_seed(run, seed)
        agent = replace(load_agent(store, run, side, seed), game=game or own)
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
        notes=tuple(notes),
        run=run,
        store=store,
    )
