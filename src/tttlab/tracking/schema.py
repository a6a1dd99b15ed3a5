"""Which MLflow a store's tables are from. MLflow changes older ones as soon as it opens them."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tttlab.errors import InputError
from tttlab.invocation import module_line
from tttlab.tracking.address import Address

Query = Callable[[str], Sequence[Any]]  # from SQL to rows

CORE_TABLES = frozenset({"experiments", "runs", "metrics"})
VERSION_TABLE = "alembic_version"


@cache
def _revisions() -> tuple[str, set[str]]:
    """The installed MLflow's revision, and all before it. Read as text: importing takes seconds."""
    spec = find_spec("mlflow")
    assert spec is not None
    found: dict[str, set[str]] = {"revision": set(), "down_revision": set()}
    for file in Path(str(spec.origin)).parent.glob("store/db_migrations/versions/*.py"):
        for name, value in re.findall(r"(?m)^(\w*revision)\b.*=(.*)", file.read_text("utf-8")):
            found.get(name, set()).update(re.findall(r"[\"'](\w+)[\"']", value))
    (current,) = found["revision"] - found["down_revision"]
    return current, found["down_revision"]


def current_revision() -> str:
    return _revisions()[0]


def is_older(address: Address, tables: Collection[str], query: Query) -> bool:
    """Whether a store needs an upgrade. Raises InputError if no upgrade could make it usable."""
    if not CORE_TABLES.issubset(tables):
        raise InputError(f"{address} is a database, but no MLflow store. Set another tracking.uri.")
    rows = query(f"SELECT version_num FROM {VERSION_TABLE}") if VERSION_TABLE in tables else []
    current, earlier = _revisions()
    if not rows or rows[0][0] in earlier:
        return True
    if rows[0][0] != current:
        raise InputError(
            f"The store {address} is from a newer MLflow, and is left as it is. Set another "
            f"tracking.uri, or run: {module_line('pip', 'install', '--upgrade', 'mlflow<4')}"
        )
    return False
