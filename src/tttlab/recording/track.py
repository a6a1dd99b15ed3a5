"""An ordinary run for a training loop that the user drives."""

import linecache
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import CodeType
from typing import Any

from tttlab import checks
from tttlab.errors import InputError, LabError, describe
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.invocation import command_line
from tttlab.loop.code_files import code_digest, with_neighbours
from tttlab.players.api import as_against
from tttlab.recording.params import plain, stored_params
from tttlab.recording.records import default_experiment, rival_tags, version_tags
from tttlab.recording.results import Ending, Results, store_results
from tttlab.recording.signals import signals_held_back, termination_as_exit
from tttlab.recording.tracked_run import TrackedRun, say
from tttlab.tracking.address import Address, resolve_address
from tttlab.tracking.recorder import Record, Recorder
from tttlab.tracking.run import (
    FAILED,
    FINISHED,
    KILLED,
    LOOP_TAG,
    NAME_TAG,
    SHORT_NAME_TAG,
    SHOWN_CHARACTERS,
)
from tttlab.tracking.store import store_as_input
from tttlab.training.rivals import Against

_RETRY_SECONDS = 120
_LONGEST_NAME = 200
_LARGEST_SEED = 2**63 - 1
_NO_CHECKPOINT = "The run has no checkpoint to save. Call run.checkpoint(episodes, policy)."


def track(
    name: str,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    experiment: str | None = None,
    uri: str | Path | None = None,
    *,
    game: GameLike = TICTACTOE,
    resume: bool = False,
    store_code: bool = False,
    against: Any = (),
) -> AbstractContextManager[TrackedRun]:
    """Store what a `with` block reports through `run.checkpoint` as a run, however it ends.

    Runs with one `name` and the same `params` are seeds of one configuration. `seed` only labels
    the run: seeding is left to the loop. `experiment` and `uri` default as in a config. With
    `resume`, the latest unfinished run of this name, params and seed goes on, if there is one.
    With `store_code`, the calling file and those that it imports from beside it are stored.
    `against` lists further players to grade each checkpoint against.
    """
    name = checks.text("name", name, _LONGEST_NAME)
    seed = checks.whole("seed", seed, 0, _LARGEST_SEED)
    game, resume = as_game(game), checks.flag("resume", resume)
    given = plain({} if params is None else params)
    experiment = default_experiment() if experiment is None else experiment
    address = resolve_address(uri)
    code = sys._getframe(1).f_code
    script, caller = _script(code), Path(code.co_filename)

    if (rivals := as_against(against, game)).opponent:
        raise InputError("against: tttlab does not know your loop's opponent. List that player.")
    tags = version_tags(game, caller.parent) | rival_tags(rivals) | {NAME_TAG: name}
    tags[LOOP_TAG] = code_digest(script.values())
    tags[SHORT_NAME_TAG] = f"{name} seed={seed}"
    if len(tags[SHORT_NAME_TAG]) > SHOWN_CHARACTERS:
        tags[SHORT_NAME_TAG] = f"seed={seed} {name}"
    stored = stored_params(name, seed, game, given)
    record = Record(checks.text("experiment", experiment, 250), name, stored, tags)
    kept = script if checks.flag("store_code", store_code) else {}
    results = Results(
        game=game,
        name=name,
        config={"track": {"name": name, "seed": seed, "params": given}},
        sources={"loop": {file: _without_secrets(each, address) for file, each in kept.items()}},
    )
    store_option = [] if uri is None else ["--uri", address.redact(address.uri)]
    recorder = Recorder(address, record, _RETRY_SECONDS, journal=True)
    return _tracked(recorder, results, seed, rivals, resume, store_option)


@contextmanager
def _tracked(
    recorder: Recorder,
    results: Results,
    seed: int,
    rivals: Against,
    resume: bool,
    store_option: list[str],
) -> Iterator[TrackedRun]:
    run, ending = TrackedRun(recorder, results.game, seed, rivals), Ending(KILLED)
    with store_as_input():
        if resume:
            run._resume()
        recorder.start()
    try:
        run._start_clock()
        with termination_as_exit():
            yield run
        ending = Ending(FINISHED)
    except SystemExit as leaving:
        ending = Ending(FINISHED if leaving.code in (None, 0) else KILLED)
        raise
    except Exception as error:
        ending = Ending(FAILED, describe(error))
        raise
    finally:
        with signals_held_back() as signalled:
            results = run._end(results)
            stored = _store(
                recorder, results, ending, lambda: ending.status == KILLED or signalled()
            )
            if stored.unsent:
                upload = command_line("upload", stored.unsent, *store_option)
                say(f"{stored.cause} The run is kept on disk. To store it, run: {upload}")
            elif stored != ending:
                say(stored.cause)


def _store(
    recorder: Recorder, results: Results, ending: Ending, wants_stop: Callable[[], bool]
) -> Ending:
    """Raises nothing of the store's, as the user's program may still have a model to save."""
    if ending.status == FINISHED and not results.snapshots:
        ending = Ending(FAILED, _NO_CHECKPOINT)
    try:
        return store_results(recorder, results, ending, wants_stop, say)
    except LabError as error:
        return Ending(FAILED, str(error))


_scripts: dict[int, tuple[CodeType, dict[str, bytes]]] = {}
_parsing = threading.Lock()  # Python 3.11's parser can fail if two threads use it at once


def _script(caller: CodeType) -> dict[str, bytes]:
    """The file that calls `track` and those that it imports from beside it, or a notebook's cell.

    They are read once, as they may be edited while a loop over seeds goes on with the old code.
    """
    if id(caller) not in _scripts:
        with _parsing:
            paths = with_neighbours([Path(caller.co_filename)])
        files = {path.name: path.read_bytes() for path in paths}
        if not files and (cell := linecache.getlines(caller.co_filename)):
            files = {"cell.py": "".join(cell).encode()}
        _scripts[id(caller)] = caller, files  # holding the code keeps its id from being reused
    return _scripts[id(caller)][1]


def _without_secrets(code: bytes, address: Address) -> bytes:
    if address.redact(address.uri) == address.uri:
        return code
    return address.redact(code.decode(errors="replace")).encode()
