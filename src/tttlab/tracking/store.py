"""The only module that talks to MLflow. Its errors leave here as StoreError."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from tttlab.errors import InputError, LabError
from tttlab.files import scratch_folder
from tttlab.tracking import sqlite_file
from tttlab.tracking.address import Address, sqlite_uri
from tttlab.tracking.digests import DamageError, digest_of, parsed
from tttlab.tracking.failures import StoreError, explain
from tttlab.tracking.run import DIGESTS_FILE, DIGESTS_TAG, FORMAT_TAG, Point, Run

_ENVIRONMENT = {
    # MLflow calls out unless it is told not to.
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    # Its own retries take minutes and say nothing. The recorder retries instead.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "60",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_PROBE_SECONDS = 5
_POINTS_PER_REQUEST = 1000
_PARAMS_PER_REQUEST = 100


@cache
def _mlflow() -> Any:
    """Imported late, as it takes seconds."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "CRITICAL")  # its log lines can hold the URI
    import mlflow

    logging.getLogger("alembic").setLevel(logging.ERROR)
    return mlflow


def _make_tables(file: Path) -> None:
    client = _mlflow().MlflowClient(sqlite_uri(file))
    client._tracking_client.store.engine.dispose()  # Windows cannot rename an open file


def _probe(address: Address) -> None:
    """Fail within seconds where MLflow would wait for minutes."""
    if address.is_server:
        import requests

        requests.get(f"{address.uri}/health", timeout=_PROBE_SECONDS, verify=_tls_setting())
    else:
        import sqlalchemy

        options = {} if address.uri.startswith("mssql") else {"connect_timeout": _PROBE_SECONDS}
        engine = sqlalchemy.create_engine(address.uri, connect_args=options)
        engine.connect().close()
        engine.dispose()


def _tls_setting() -> bool | str:
    if os.environ.get("MLFLOW_TRACKING_INSECURE_TLS", "").lower() in ("true", "1"):
        return False
    return os.environ.get("MLFLOW_TRACKING_SERVER_CERT_PATH", True)


class Store:
    def __init__(self, address: Address, *, writing: bool) -> None:
        """Open a store. A missing SQLite store is created only for `writing`."""
        self.address = address
        self._experiment_ids: dict[str, str] = {}
        file = address.file
        with self._explained():
            if file is None:
                _probe(address)
            else:
                if not sqlite_file.exists(file):
                    self._create(file, writing)
                sqlite_file.check(file, writing=writing)
                sqlite_file.follow_move(file)
            # Many processes may write at once, and each must wait for its turn.
            self._client = _mlflow().MlflowClient(address.uri + ("?timeout=60" if file else ""))

    def _create(self, file: Path, writing: bool) -> None:
        if not writing:
            raise InputError(
                f"There is no store at {file}. Train first, go to the folder where you did, or "
                "name the store with --uri or MLFLOW_TRACKING_URI."
            )
        _mlflow()  # outside the lock, so that waiting processes import side by side
        file.parent.mkdir(parents=True, exist_ok=True)
        with self.address.locked():
            if not sqlite_file.exists(file):
                sqlite_file.create(file, _make_tables)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except LabError:
            raise
        except Exception as error:  # from MLflow, SQLAlchemy, requests, sqlite3 or the system
            raise explain(error, self.address) from None

    def experiments(self) -> dict[str, str]:
        """The id of each experiment by its name, the latest first."""
        found = self._pages(self._client.search_experiments)
        return {experiment.name: experiment.experiment_id for experiment in found}

    def experiment_id(self, name: str, *, create: bool) -> str | None:
        if name not in self._experiment_ids:
            with self._explained(), self.address.locked() if create else nullcontext():
                experiment = self._client.get_experiment_by_name(name)
                if experiment is None and create:
                    experiment = self._create_experiment(name)
            if experiment is None:
                return None
            if experiment.lifecycle_stage == "deleted":
                raise InputError(
                    f"The experiment {name!r} was deleted, and its name stays taken. Set another "
                    "tracking.experiment, or bring it back with: mlflow experiments restore "
                    f"--experiment-id {experiment.experiment_id}"
                )
            self._experiment_ids[name] = experiment.experiment_id
        return self._experiment_ids[name]

    def _create_experiment(self, name: str) -> Any:
        file = self.address.file
        location = sqlite_file.artifact_folder(file).as_uri() if file else None
        try:
            self._client.create_experiment(name, location)
        except _mlflow().MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another machine was quicker
                raise
        return self._client.get_experiment_by_name(name)

    def _pages(self, search: Any, *arguments: object, **options: object) -> Iterator[Any]:
        token = None
        while True:
            with self._explained():
                page = search(*arguments, page_token=token, **options)
            yield from page
            if not (token := page.token):
                return

    def runs(
        self, experiment_ids: Sequence[str], tags: Mapping[str, str] = {}, page: int = 1000
    ) -> Iterator[Run]:
        """tttlab's runs with these tags, the latest first. No tag value may be a user's text."""
        conditions = [f"tags.`{key}` = '{value}'" for key, value in tags.items()]
        query = " and ".join(conditions or [f"tags.`{FORMAT_TAG}` != ''"])
        found = self._pages(self._client.search_runs, list(experiment_ids), query, max_results=page)
        return map(_as_run, found)

    def latest_run(self, *experiment_ids: str) -> Run | None:
        """Of these experiments, or of all."""
        return next(self.runs(experiment_ids or list(self.experiments().values()), page=1), None)

    def run(self, run_id: str) -> Run:
        with self._explained():
            return _as_run(self._client.get_run(run_id))

    def create_run(self, experiment: str, name: str, tags: Mapping[str, str], started: int) -> str:
        experiment_id = self.experiment_id(experiment, create=True)
        with self._explained():
            return str(self._client.create_run(experiment_id, started, tags, name).info.run_id)

    def log_params(self, run_id: str, params: Mapping[str, str]) -> None:
        entries = [_mlflow().entities.Param(key, value) for key, value in params.items()]
        with self._explained():
            for start in range(0, len(entries), _PARAMS_PER_REQUEST):
                batch = entries[start : start + _PARAMS_PER_REQUEST]
                self._client.log_batch(run_id, params=batch, synchronous=True)

    def log_points(self, run_id: str, points: Sequence[Point]) -> None:
        """Logging the same point again changes nothing."""
        entries = [_mlflow().entities.Metric(*point) for point in points]
        with self._explained():
            for start in range(0, len(entries), _POINTS_PER_REQUEST):
                batch = entries[start : start + _POINTS_PER_REQUEST]
                self._client.log_batch(run_id, metrics=batch, synchronous=True)

    def set_tag(self, run_id: str, key: str, value: str) -> None:
        with self._explained():
            self._client.set_tag(run_id, key, value, synchronous=True)

    def log_artifacts(self, run_id: str, folder: Path) -> None:
        with self._explained():
            self._client.log_artifacts(run_id, str(folder))

    def end_run(self, run_id: str, status: str) -> None:
        with self._explained():
            self._client.set_terminated(run_id, status)

    def artifact_folder(self, run: Run) -> Path | None:
        """Where a run's artifacts are, if they are on this machine."""
        if self.address.file:
            # A read-only store cannot be told that it has moved.
            beside = sqlite_file.artifact_folder(self.address.file) / run.id / "artifacts"
            if beside.is_dir():
                return beside
        return sqlite_file.local_path(run.artifact_uri)

    def artifact(self, run: Run, name: str) -> bytes | None:
        """None if the run has no such artifact. Raises DamageError if it has changed."""
        content = self._read(run, name)
        stored = None if content is None else self.digests(run).get(name)
        if content is not None and stored not in (None, digest_of(content)):
            raise _damaged(run, name)
        return content

    def digests(self, run: Run) -> dict[str, str]:
        """The digest of each artifact by its name. Runs of the first release have none."""
        if DIGESTS_TAG not in run.tags:
            return {}
        content = self._read(run, DIGESTS_FILE)
        if content is None or digest_of(content) != run.tags[DIGESTS_TAG]:
            raise _damaged(run, DIGESTS_FILE)
        return parsed(content)

    def _read(self, run: Run, name: str) -> bytes | None:
        with self._explained():
            if folder := self.artifact_folder(run):
                return (folder / name).read_bytes() if (folder / name).is_file() else None
            with scratch_folder() as scratch:
                try:
                    return Path(
                        self._client.download_artifacts(run.id, name, str(scratch))
                    ).read_bytes()
                except _mlflow().MlflowException:
                    listed = self._client.list_artifacts(run.id, name.rpartition("/")[0] or None)
                    if any(entry.path == name for entry in listed):
                        raise
                    return None

    def ui_process(self, host: str, port: int) -> tuple[list[str], dict[str, str]]:
        """The command and the environment that serve MLflow's UI on this store."""
        command = [sys.executable, "-m", "mlflow", "ui", "--host", host, "--port", str(port)]
        # Other users can read a command line, so a URI with a password goes in the environment.
        return [*command, "--workers", "1"], {
            **os.environ,
            "MLFLOW_BACKEND_STORE_URI": self.address.uri,
        }


def _damaged(run: Run, name: str) -> DamageError:
    return DamageError(
        f"The {name} of run {run} is damaged. Restore it from a copy, or run the job again."
    )


def _as_run(run: Any) -> Run:
    info, data = run.info, run.data
    return Run(
        info.run_id,
        info.experiment_id,
        info.run_name,
        info.status,
        info.start_time,
        info.artifact_uri,
        data.params,
        data.tags,
        data.metrics,
    )


def precheck(address: Address) -> None:
    """Refuse, within milliseconds, a store that runs could not be written to."""
    if address.file and sqlite_file.exists(address.file):
        try:
            sqlite_file.check(address.file, writing=True)
        except LabError:
            raise
        except Exception as error:
            raise explain(error, address) from None


@cache
def open_store(address: Address, *, writing: bool) -> Store:
    """One Store for each address in a process."""
    return Store(address, writing=writing)


@contextmanager
def store_as_input() -> Iterator[None]:
    """Before any work has begun, a store that cannot be used counts as bad input."""
    try:
        yield
    except StoreError as error:
        raise error if error.disk_full else InputError(str(error)) from None
