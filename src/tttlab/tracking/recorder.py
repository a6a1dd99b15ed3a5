"""Gets a run into the store: as it goes, again if the store is away, or later from disk."""

import json
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tttlab.errors import InputError, LabError
from tttlab.formats import require_known_format
from tttlab.tracking.address import Address
from tttlab.tracking.digests import changed_files, seal
from tttlab.tracking.failures import StoreError, unless_away
from tttlab.tracking.identity import canonical
from tttlab.tracking.journal import UNSENT, Journal
from tttlab.tracking.liveness import HEARTBEAT_SECONDS, is_alive, this_process
from tttlab.tracking.run import (
    ATTEMPT_TAG,
    DIGESTS_FILE,
    DIGESTS_TAG,
    ERROR_TAG,
    FINISHED,
    FORMAT_TAG,
    HEARTBEAT_TAG,
    KILLED,
    PROCESS_TAG,
    RESULT_TAG,
    RIVAL_TAG,
    RUNNING,
    Point,
    Run,
)
from tttlab.tracking.store import Store, open_store

RECORD_FILE = "run.json"
ARTIFACTS = "artifacts"
_FLUSH_SECONDS = 2


class UnsentError(LabError):
    """A run could not be stored, and waits in `folder`."""

    def __init__(self, cause: Exception, folder: Path) -> None:
        super().__init__(str(cause))
        self.folder = folder


def _now() -> int:
    return int(time.time() * 1000)


@dataclass
class Record:
    """All of a run but its artifacts."""

    experiment: str
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    started: int = field(default_factory=_now)
    points: list[Point] = field(default_factory=list)
    status: str = RUNNING
    error: str = ""


class Recorder:
    """Every step may be repeated, as a request can succeed and still lose its answer."""

    def __init__(
        self, address: Address, record: Record, retry_seconds: float, *, journal: bool = False
    ) -> None:
        """With `journal`, what is logged survives a kill even before it has been sent."""
        self.run_id: str | None = None
        self._address, self._record, self._retry_seconds = address, record, retry_seconds
        self._may_exist = ATTEMPT_TAG in record.tags
        record.tags.setdefault(ATTEMPT_TAG, uuid.uuid4().hex)
        record.tags.setdefault(PROCESS_TAG, this_process())
        self._journal = Journal(address, record.tags[ATTEMPT_TAG]) if journal else None
        self._params_sent = False
        self._void: tuple[int, int] | None = None  # a step and a time: later steps by then are void
        self._has_gone_back = False
        self._changing = threading.Lock()
        self._points_sent = 0
        self._done = threading.Event()
        # A slow store must not hold up training.
        self._sender = threading.Thread(target=self._keep_sending, daemon=True)

    def start(self) -> None:
        with unless_away():
            self._send()
        self._sender.start()

    def reopen(self) -> tuple[Store, Run, list[Point]] | None:
        """Go on with the latest unfinished run of this name and these params, if there is one.

        Returns it as it was, with those of its points that still count.
        """
        store, record = open_store(self._address, writing=True), self._record
        with self._address.locked():
            if (run := self._unfinished(store)) is None:
                return None
            if is_alive(run):
                raise _still_running(run)
            run = end_dead_run(store, run)
            fresh = {ERROR_TAG: "", HEARTBEAT_TAG: str(time.time())}
            store.reopen_run(run.id, record.tags | fresh)
        if not self._address.file:  # there is no lock, so of two that came at once the later wins
            time.sleep(_FLUSH_SECONDS)
            if store.run(run.id).tags[ATTEMPT_TAG] != record.tags[ATTEMPT_TAG]:
                raise _still_running(run)
        self.run_id, self._params_sent = run.id, True
        for point in store.points(run):
            self._add([point])
        return store, run, list(record.points)

    def _unfinished(self, store: Store) -> Run | None:
        def spelt(run: Run | Record) -> dict[str, str]:
            rivals = {tag: each for tag, each in run.tags.items() if tag.startswith(RIVAL_TAG)}
            return {key: canonical(value) for key, value in run.params.items()} | rivals

        runs, wanted = store.runs_in([self._record.experiment]), spelt(self._record)
        return next((run for run in runs if run.status != FINISHED and spelt(run) == wanted), None)

    def log(self, episode: int, metrics: Mapping[str, float]) -> None:
        # Points are told apart, and put in order, by their times.
        now = max([_now(), *(point.timestamp + 1 for point in self._record.points[-1:])])
        points = [Point(key, value, now, int(episode)) for key, value in metrics.items()]
        if self._journal:
            self._journal.add(points)
        self._add(points)

    def _add(self, points: list[Point]) -> None:
        """A resumed loop may go back to its saved model, and what came after that is void."""
        earlier, step = self._record.points, points[0].step
        with self._changing:
            if earlier and earlier[-1].step > step:
                least = min(step, self._void[0]) if self._void else step
                self._void, self._has_gone_back = (least, earlier[-1].timestamp), True
                earlier[:] = [point for point in earlier if point.step <= step]
            earlier += points

    def _send(self) -> tuple[Store, str]:
        store, record = open_store(self._address, writing=True), self._record
        if self.run_id is None and self._may_exist:
            earlier = store.runs_in([record.experiment], {ATTEMPT_TAG: record.tags[ATTEMPT_TAG]})
            self.run_id = next((run.id for run in earlier), None)
        if self.run_id is None:
            self._may_exist = True
            self.run_id = store.create_run(
                record.experiment, record.name, record.tags, record.started
            )
        if not self._params_sent:
            store.log_params(self.run_id, record.params)
            self._params_sent = True
        with self._changing:
            void, count = self._void, len(record.points)
            points = record.points[0 if void else self._points_sent :]
        if void:
            store.void_points(self.run_id, *void)
        store.log_points(self.run_id, points)
        with self._changing:
            self._points_sent, self._void = count, None if self._void == void else self._void
        return store, self.run_id

    def _keep_sending(self) -> None:
        last_beat = time.monotonic()
        while not self._done.wait(_FLUSH_SECONDS):
            with suppress(LabError):  # whatever is missed here is sent at the end
                store, run_id = self._send()
                if time.monotonic() - last_beat > HEARTBEAT_SECONDS:
                    last_beat = time.monotonic()
                    store.set_tag(run_id, HEARTBEAT_TAG, str(time.time()))

    def deliver(self, folder: Path) -> None:
        """The status goes last, so that a FINISHED run is always whole."""
        store, run_id = self._send()
        if (folder / ARTIFACTS).is_dir():
            store.log_artifacts(run_id, folder / ARTIFACTS)
        for tag in self._record.tags.keys() & {DIGESTS_TAG, RESULT_TAG}:
            store.set_tag(run_id, tag, self._record.tags[tag])
        if self._record.error:
            store.set_tag(run_id, ERROR_TAG, self._record.error[-4000:])
        store.end_run(run_id, self._record.status)
        Journal(self._address, self._record.tags[ATTEMPT_TAG]).remove()

    def finish(
        self,
        status: str,
        error: str,
        folder: Path,
        wants_stop: Callable[[], bool],
        on_wait: Callable[[str], None],
    ) -> None:
        """Store the run with the artifacts in `folder`, and remove that. Or raise UnsentError."""
        self._done.set()
        if self._sender.is_alive():
            self._sender.join()
        self._record.status, self._record.error = status, error
        if self._has_gone_back and self._address.is_server:
            last = {point.key: point.value for point in self._record.points}
            self._record.tags[RESULT_TAG] = json.dumps(last)
        if digest := seal(folder / ARTIFACTS):
            self._record.tags[DIGESTS_TAG] = digest
        deadline, waiting = time.monotonic() + self._retry_seconds, False
        while True:
            try:
                self.deliver(folder)
                shutil.rmtree(folder, ignore_errors=True)
                return
            except LabError as failure:
                passing = isinstance(failure, StoreError) and failure.passing
                if not passing or wants_stop() or time.monotonic() > deadline:
                    cause = failure if passing else self._deletion() or failure
                    raise self._set_aside(folder, cause) from None
            if not waiting:
                with suppress(OSError):  # the terminal may have been closed
                    on_wait(f"{self._address} is away. Retrying for {self._retry_seconds:g} s.")
            waiting = True
            time.sleep(1)

    def _deletion(self) -> LabError | None:
        """MLflow's words for a write to a deleted run would blame the store."""
        with suppress(LabError):
            store = open_store(self._address, writing=True)
            if self.run_id and (run := store.run(self.run_id)).deleted:
                return LabError(f"Run {run} was deleted while it trained.")
        return None

    def _set_aside(self, folder: Path, failure: LabError) -> LabError:
        try:
            (folder / RECORD_FILE).write_text(json.dumps(vars(self._record)), encoding="utf-8")
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
            return LabError(f"{failure} There was no room to keep this run: run it again.")
        seal(folder)
        name = self._record.tags[ATTEMPT_TAG]
        kept, last = Path(UNSENT, name), [RECORD_FILE]
        try:
            # The record comes last, as `upload` takes a folder that has one for whole.
            shutil.copytree(folder, kept, ignore=lambda at, _: last if Path(at) == folder else [])
            shutil.copy(folder / RECORD_FILE, kept)
        except OSError:  # the working directory may be on the disk that is full
            shutil.rmtree(kept, ignore_errors=True)
            kept = folder.rename(folder.with_name(f"tttlab-{UNSENT}-{name}"))
        shutil.rmtree(folder, ignore_errors=True)
        return UnsentError(failure, kept.absolute())


def _still_running(run: Run) -> InputError:
    return InputError(f"Run {run} cannot be resumed, as it is still running.")


def end_dead_run(store: Store, run: Run) -> Run:
    """If it was left RUNNING, store what its journal holds and mark it KILLED. Returns it anew."""
    # It is read again, as it may have finished just before its process ended.
    if run.status != RUNNING or (run := store.run(run.id)).status != RUNNING or is_alive(run):
        return run
    journal = Journal(store.address, run.tags.get(ATTEMPT_TAG, ""))
    store.log_points(run.id, journal.points())
    store.unrank(run.id)  # it has saved no result
    store.end_run(run.id, KILLED)
    journal.remove()
    return store.run(run.id)


def end_dead_runs(store: Store, experiment_id: str) -> None:
    with suppress(StoreError, OSError), store.address.locked():  # it may be read-only
        for run in list(store.runs([experiment_id], status=RUNNING)):
            end_dead_run(store, run)


def upload(folder: Path, address: Address) -> Record:
    """Store a run that was set aside, and remove its folder."""
    try:
        record = Record(**json.loads((folder / RECORD_FILE).read_text(encoding="utf-8")))
        record.points = [Point(*point) for point in record.points]
        version = int(record.tags[FORMAT_TAG])
        uuid.UUID(hex=record.tags[ATTEMPT_TAG])  # it goes into a query
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{folder / RECORD_FILE} is damaged. Run that job again.") from error
    require_known_format(version, str(folder))
    if changed := changed_files(folder):
        raise InputError(
            f"{folder / changed[0]} is damaged or missing. Run that job again. If you changed the "
            f"file on purpose, delete {folder / DIGESTS_FILE} first."
        )
    Recorder(address, record, 0).deliver(folder)
    (folder / RECORD_FILE).unlink()
    shutil.rmtree(folder / ARTIFACTS, ignore_errors=True)
    (folder / DIGESTS_FILE).unlink(missing_ok=True)
    with suppress(OSError):  # it may hold something of the user's
        folder.rmdir()
    return record
