"""Runs, experiments and artifacts, through MLflow's client. Its errors leave as StoreError."""

import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tttlab.errors import InputError
from tttlab.files import scratch_folder
from tttlab.invocation import module_line
from tttlab.tracking import locations, sqlite_file, upgrading
from tttlab.tracking.address import Address
from tttlab.tracking.digests import damaged, digest_of, parsed
from tttlab.tracking.failures import StoreError, explained
from tttlab.tracking.library import mlflow, own_calls
from tttlab.tracking.precheck import precheck
from tttlab.tracking.run import (
    DIGESTS_FILE,
    DIGESTS_TAG,
    FORMAT_TAG,
    NAME_TAG,
    RANKING_METRIC,
    RESULT_TAG,
    RUNNING,
    SHORT_NAME_TAG,
    Point,
    Run,
)

_OURS = f"tags.`{FORMAT_TAG}` != ''"


def _sqlite_uri(address: Address, file: Path, writing: bool) -> str:
    """Of the file, or for a reader of an older store, of an upgraded copy."""
    if not sqlite_file.exists(file):
        empty = sqlite_file.empty_store(mlflow().MlflowClient)
        file.parent.mkdir(parents=True, exist_ok=True)
        with address.locked():
            if not sqlite_file.exists(file):
                sqlite_file.create(file, empty)
    if writing:
        upgrading.upgrade(address, file, asked=False)
        sqlite_file.artifact_folder(file).mkdir(exist_ok=True)
    elif copy := upgrading.upgraded_copy(address, file):
        return f"sqlite:///file:{quote(quote(copy.as_posix()))}?mode=ro&uri=true"
    if os.access(file, os.W_OK) and os.access(file.parent, os.W_OK):
        with sqlite_file.connected(file) as database:
            locations.follow_move(file, database)
    return f"{address.uri}?timeout={sqlite_file.BUSY_SECONDS}"


def _sqlite_client(uri: str) -> Any:
    client = mlflow().MlflowClient(uri)
    from sqlalchemy import event

    engine = client._tracking_client.store.engine
    engine.dispose()  # MLflow keeps its connections, even to a file that has been replaced
    event.listen(engine, "before_cursor_execute", _wait_in_full)
    return client


def _wait_in_full(_connection: object, cursor: Any, *_: object) -> None:
    """Many processes may write at once, and MLflow keeps cutting their wait to 20 seconds."""
    cursor.connection.execute(f"PRAGMA busy_timeout = {sqlite_file.BUSY_SECONDS * 1000:.0f}")


class Store:
    """Any thread may open or use one."""

    def __init__(self, address: Address, *, writing: bool) -> None:
        """A missing store is created only for `writing`."""
        self.address, self._writing = address, writing
        precheck(address, writing=writing)
        with self._calling():
            file = address.file
            self.backend_uri = _sqlite_uri(address, file, writing) if file else address.uri
            self._client = (_sqlite_client if file else mlflow().MlflowClient)(self.backend_uri)
            self._version = file and file.stat().st_mtime_ns
        self.is_copy = self.backend_uri.endswith("mode=ro&uri=true")

    @property
    def is_stale(self) -> bool:
        """Whether its file was deleted, as in a notebook, or has changed since it was copied."""
        if (file := self.address.file) is None:
            return False
        return not file.exists() or (self.is_copy and file.stat().st_mtime_ns != self._version)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        with explained(self.address), own_calls(writing=self._writing):
            yield

    def experiments(self) -> dict[str, str]:
        """The id of each experiment by its name, the latest first."""
        found = self._pages(self._client.search_experiments)
        return {experiment.name: experiment.experiment_id for experiment in found}

    def experiment_id(self, name: str, *, create: bool) -> str | None:
        with self._calling(), self.address.locked() if create else nullcontext():
            experiment = self._client.get_experiment_by_name(name)
            if experiment is None and create:
                experiment = self._create_experiment(name)
        if experiment is None:
            return None
        self._require_usable(experiment, create)
        return str(experiment.experiment_id)

    def _require_usable(self, experiment: Any, writing: bool) -> None:
        address = self.address
        if experiment.lifecycle_stage == "deleted":
            raise InputError(
                f"The experiment {experiment.name!r} was deleted, and its name stays taken. Set "
                f"another tracking.experiment, or bring it back{self._restoring(experiment)}"
            )
        is_served = (experiment.artifact_location or "").startswith(locations.SERVED)
        if writing and is_served and not (address.file or address.is_server):
            raise InputError(
                f"The experiment {experiment.name!r} keeps its artifacts on an MLflow server. Set "
                "tracking.uri to that server's address, or set another tracking.experiment."
            )

    def _restoring(self, experiment: Any) -> str:
        uri, shown = self.address.uri, self.address.redact(self.address.uri)
        is_set = os.environ.get("MLFLOW_TRACKING_URI") == uri
        command = module_line(
            *("mlflow", "experiments", "restore", "--experiment-id", experiment.experiment_id),
            MLFLOW_DISABLE_TELEMETRY="true",
            **({} if is_set else {"MLFLOW_TRACKING_URI": shown}),
        )
        return (
            f"{'' if is_set or shown == uri else ', with your credentials in the URI'}: {command}"
        )

    def _create_experiment(self, name: str) -> Any:
        file = self.address.file
        location = sqlite_file.artifact_folder(file).as_uri() if file else None
        try:
            self._client.create_experiment(name, location)
        except mlflow().MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another machine was quicker
                raise
        return self._client.get_experiment_by_name(name)

    def _pages(self, search: Any, *arguments: object, **options: object) -> Iterator[Any]:
        token = None
        while True:
            with self._calling():
                page = search(*arguments, page_token=token, **options)
            yield from page
            if not (token := page.token):
                return

    def runs(
        self,
        experiment_ids: Sequence[str] = (),
        tags: Mapping[str, str] = {},
        page: int = 1000,
        status: str = "",
    ) -> Iterator[Run]:
        """Of these experiments or else of all, the latest first. No tag may be a user's text."""
        ids = list(experiment_ids or self.experiments().values())
        conditions = [f"tags.`{key}` = '{value}'" for key, value in tags.items()]
        query = " and ".join(conditions) or _OURS
        query += f" and attributes.status = '{status}'" if status else ""
        return map(_as_run, self._pages(self._client.search_runs, ids, query, max_results=page))

    def runs_in(self, experiments: Iterable[str], tags: Mapping[str, str] = {}) -> Iterator[Run]:
        """As `runs`, for a writer: by the names of experiments, which are created if need be."""
        return self.runs([str(self.experiment_id(name, create=True)) for name in experiments], tags)

    def deleted_runs(self) -> Iterator[Run]:
        """Those of deleted experiments too."""
        views = mlflow().entities.ViewType
        experiments = self._pages(self._client.search_experiments, views.ALL)
        ids = [experiment.experiment_id for experiment in experiments]
        return map(_as_run, self._pages(self._client.search_runs, ids, _OURS, views.DELETED_ONLY))

    def latest_run(self, *experiment_ids: str) -> Run | None:
        """Of these experiments, or of all."""
        return next(self.runs(experiment_ids, page=1), None)

    def run(self, run_id: str) -> Run:
        with self._calling():
            return _as_run(self._client.get_run(run_id))

    def create_run(self, experiment: str, name: str, tags: Mapping[str, str], started: int) -> str:
        experiment_id = self.experiment_id(experiment, create=True)
        with self._calling():
            run = self._client.create_run(
                experiment_id, started, tags, tags.get(SHORT_NAME_TAG, name)
            )
        return str(run.info.run_id)

    def reopen_run(self, run_id: str, tags: Mapping[str, str]) -> None:
        entries = [mlflow().entities.RunTag(key, value) for key, value in tags.items()]
        with self._calling():
            self._client.log_batch(run_id, tags=entries, synchronous=True)
            self._client.update_run(run_id, RUNNING)

    def points(self, run: Run) -> list[Point]:
        """All that it has logged, in the order of logging."""
        with self._calling():
            points = [
                Point(each.key, each.value, each.timestamp, each.step)
                for key in {*run.metrics, RANKING_METRIC}
                for each in self._client.get_metric_history(run.id, key)
            ]
        return sorted(points, key=lambda point: (point.timestamp, point.step))

    def log_params(self, run_id: str, params: Mapping[str, str]) -> None:
        entries = [mlflow().entities.Param(key, value) for key, value in params.items()]
        with self._calling():  # the client splits a batch that is too large for one request
            self._client.log_batch(run_id, params=entries, synchronous=True)

    def log_points(self, run_id: str, points: Sequence[Point]) -> None:
        """Logging the same point again changes nothing."""
        file = self.address.file
        with self._calling():
            if not points or (file and sqlite_file.add_points(file, run_id, points)):
                return
            entries = [mlflow().entities.Metric(*point) for point in points]
            self._client.log_batch(run_id, metrics=entries, synchronous=True)

    def set_tag(self, run_id: str, key: str, value: str) -> None:
        with self._calling():
            self._client.set_tag(run_id, key, value, synchronous=True)

    def void_points(self, run_id: str, step: int, timestamp: int) -> None:
        """Delete the points beyond `step` that were logged by that time."""
        for table in ("metrics", "latest_metrics"):
            self._delete(table, run_id, f"step > {step:d} AND timestamp <= {timestamp:d}")

    def unrank(self, run_id: str) -> None:
        """MLflow's table then lists the run last. Its charts and its history stay."""
        self._delete("latest_metrics", run_id, f"latest_metrics.key = '{RANKING_METRIC}'")

    def _delete(self, table: str, run_id: str, condition: str) -> None:
        """MLflow has no call for that, so on a server nothing is deleted."""
        from sqlalchemy import text

        if not self.address.is_server:
            statement = text(f"DELETE FROM {table} WHERE run_uuid = :run AND {condition}")
            with self._calling(), self._client._tracking_client.store.engine.begin() as database:
                database.execute(statement, {"run": run_id})

    def log_artifacts(self, run_id: str, folder: Path) -> None:
        with self._calling():
            file = self.address.file
            if not (file and locations.put_beside(file, run_id, folder)):
                self._client.log_artifacts(run_id, str(folder))

    def end_run(self, run_id: str, status: str) -> None:
        with self._calling():
            self._client.set_terminated(run_id, status)

    def artifact_folder(self, run: Run) -> Path | None:
        """Where a run's artifacts are, if they are on this machine."""
        if self.address.file:
            return locations.folder_of(self.address.file, run.id, run.artifact_uri)
        return locations.local_path(run.artifact_uri)

    def artifact(self, run: Run, name: str) -> bytes | None:
        """None if the run has no such artifact. Raises InputError if it has changed."""
        content = self._read(run, name)
        if content is not None and self.digests(run).get(name) not in (None, digest_of(content)):
            raise damaged(run, name)
        return content

    def has_all_artifacts(self, run: Run) -> bool:
        """Whether each that has a digest is there and unchanged."""
        return all(
            (content := self._read(run, name)) is not None and digest_of(content) == digest
            for name, digest in self.digests(run).items()
        )

    def digests(self, run: Run) -> dict[str, str]:
        """The digest of each artifact by its name. Runs of the first release have none."""
        if DIGESTS_TAG not in run.tags:
            return {}
        content = self._read(run, DIGESTS_FILE)
        if content is None or digest_of(content) != run.tags[DIGESTS_TAG]:
            raise damaged(run, DIGESTS_FILE)
        return parsed(content)

    def _read(self, run: Run, name: str) -> bytes | None:
        with self._calling():
            if folder := self.artifact_folder(run):
                return (folder / name).read_bytes() if (folder / name).is_file() else None
            with scratch_folder() as scratch:
                try:
                    return Path(
                        self._client.download_artifacts(run.id, name, str(scratch))
                    ).read_bytes()
                except mlflow().MlflowException:
                    listed = self._client.list_artifacts(run.id, name.rpartition("/")[0] or None)
                    if any(entry.path == name for entry in listed):
                        raise
                    return None


def _as_run(run: Any) -> Run:
    info, data = run.info, run.data
    metrics = data.metrics | json.loads(data.tags.get(RESULT_TAG, "{}"))
    if "exact/unbeatable" in metrics:  # older runs are of a drawn game, where the two are the same
        metrics.setdefault("exact/optimal", metrics["exact/unbeatable"])
    is_shortened = info.run_name == data.tags.get(SHORT_NAME_TAG)
    return Run(
        info.run_id,
        info.experiment_id,
        data.tags[NAME_TAG] if is_shortened else info.run_name,
        info.status,
        info.start_time,
        info.artifact_uri,
        data.params,
        data.tags,
        metrics,
        info.lifecycle_stage == "deleted",
    )


_opened: dict[tuple[Address, bool], Store] = {}
_opening = threading.Lock()


def open_store(address: Address, *, writing: bool) -> Store:
    """One Store for each address in a process. A thread waits for another that is opening it."""
    with _opening:
        if (address, writing) not in _opened or _opened[address, writing].is_stale:
            if address.file and not address.file.exists():
                _opened.pop((address, not writing), None)
            _opened[address, writing] = Store(address, writing=writing)
        return _opened[address, writing]


@contextmanager
def store_as_input() -> Iterator[None]:
    """Before any work has begun, a store that cannot be used counts as bad input."""
    try:
        yield
    except StoreError as error:
        raise error if error.disk_full else InputError(str(error)) from None
