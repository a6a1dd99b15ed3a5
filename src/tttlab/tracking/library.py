"""MLflow itself: imported late, and with tttlab's settings for tttlab's calls alone."""

import gc
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

# MLflow calls out unless it is told not to before its import. These hold for the whole process.
_OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
_READING: dict[str, object] = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": False,
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": True,
}
if os.name == "nt":  # where a store with a connection in a pool could not be moved or deleted
    _READING["MLFLOW_SQLALCHEMYSTORE_POOLCLASS"] = "NullPool"
# MLflow's own retries take minutes and say nothing, so the recorder retries instead.
_WRITING = _READING | {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": 0, "MLFLOW_HTTP_REQUEST_TIMEOUT": 60}

_defaults: ContextVar[Mapping[str, object]] = ContextVar("defaults")


@cache
def mlflow() -> Any:
    """The module, which takes seconds to import."""
    for name, value in _OFFLINE.items():
        os.environ.setdefault(name, value)
    import mlflow
    from mlflow import environment_variables

    # A client takes none of these as an argument, and the environment is the user's too.
    for name in _WRITING:
        variable = getattr(environment_variables, name)
        variable.get = partial(_value, name, variable.get)
    for handler in logging.getLogger("mlflow").handlers:  # its lines can hold a password
        handler.addFilter(lambda _: _defaults.get(None) is None)
    logging.getLogger("alembic").setLevel(logging.ERROR)
    return mlflow


def _value(name: str, usual: Any) -> Any:
    defaults = _defaults.get({})
    return defaults[name] if name in defaults and name not in os.environ else usual()


@contextmanager
def own_calls(*, writing: bool) -> Iterator[None]:
    """In this block and this thread MLflow is silent, and retries only for a reader."""
    token = _defaults.set(_WRITING if writing else _READING)
    try:
        yield
    finally:
        _defaults.reset(token)


def migrate(uri: str) -> None:
    """What `mlflow db upgrade` does."""
    with own_calls(writing=True):
        mlflow()
        from mlflow.db import upgrade

        assert upgrade.callback is not None
        upgrade.callback(uri)
    gc.collect()  # closes the file, or Windows could not remove it
