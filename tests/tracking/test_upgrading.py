"""Stores of older MLflow releases.

Each file in older_mlflow.zip was made by the release that it is named after, with the experiment
`thesis` and in it the run `theirs`, which has one param and one metric.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import ROOT, SMALL, finish, free_port, needs, query, runs_in

from tttlab.errors import InputError
from tttlab.tracking import schema
from tttlab.tracking.address import resolve_address
from tttlab.tracking.library import mlflow
from tttlab.tracking.precheck import precheck
from tttlab.tracking.store import open_store

RELEASES = ("2.22.0", "3.1.4", "3.17.0")
RUN_TABLES = ("experiments", "runs", "params", "tags", "metrics", "latest_metrics")


def their_store(folder, release):
    with zipfile.ZipFile(ROOT / "tests/fixtures/older_mlflow.zip") as stores:
        (folder / "mlflow.db").write_bytes(stores.read(f"{release}.db"))
    return folder / "mlflow.db"


def our_store(folder, release):
    """The run of tttlab's first release, alone in the tables of an older MLflow."""
    shutil.unpack_archive(ROOT / "tests/fixtures/format_1.zip", folder)
    ours = (folder / "mlflow.db").rename(folder / "ours.db")
    with closing(sqlite3.connect(their_store(folder, release))) as database:
        database.execute("ATTACH ? AS ours", [str(ours)])
        for table in RUN_TABLES:
            names = ", ".join(row[1] for row in database.execute(f"PRAGMA table_info({table})"))
            database.executescript(
                f"DELETE FROM {table}; INSERT INTO {table} SELECT {names} FROM ours.{table}"
            )
    ours.unlink()
    return folder / "mlflow.db"


def is_current(folder):
    return query(folder, "SELECT * FROM alembic_version") == [(schema.current_revision(),)]


def run_advice(message, after, **options):
    subprocess.run(message.strip().rpartition(after)[2], shell=True, check=True, **options)


def test_the_revisions_are_those_that_mlflow_knows():
    mlflow()
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    scripts = ScriptDirectory.from_config(_get_alembic_config(""))
    head, *earlier = [each.revision for each in scripts.walk_revisions()]
    assert schema._revisions() == (head, set(earlier))


@pytest.mark.parametrize("release", RELEASES)
def test_someone_elses_store_is_never_changed_unasked(cli, tmp_path, release):
    before = their_store(tmp_path, release).read_bytes()
    assert "upgrade --uri" in cli(*SMALL, code=2).err
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [
        ("mlflow.db", before)
    ]


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO runs (run_uuid, experiment_id) VALUES ('theirs', 0)",
        "INSERT INTO registered_models (name) VALUES ('theirs')",
        "DELETE FROM runs",
    ],
)
def test_a_store_is_ours_only_with_our_runs_and_nothing_else(tmp_path, change):
    address = resolve_address(str(our_store(tmp_path, "3.1.4")))
    precheck(address)
    query(tmp_path, change)
    with pytest.raises(InputError, match="not tttlab's alone"):
        precheck(address)


@pytest.mark.parametrize(
    ("release", "journal"), list(zip(RELEASES, ["delete", "wal", "delete"], strict=True))
)
def test_our_own_store_is_upgraded_only_to_write_and_the_old_file_is_kept(
    cli, tmp_path, release, journal
):
    file = our_store(tmp_path, release)
    query(tmp_path, f"PRAGMA journal_mode = {journal}")
    before, points = file.read_bytes(), runs_in(tmp_path)[0].points()
    cli("check", "latest")
    assert file.read_bytes() == before  # a command that only reads changes nothing
    said = cli(*SMALL).err
    assert "episodes=200" in cli("runs").out  # and its copy is not kept too long
    (kept,) = tmp_path.glob("mlflow.db.old-*")
    assert str(kept) in said
    assert kept.read_bytes() == before
    assert is_current(tmp_path)
    assert runs_in(tmp_path)[0].points() == points
    assert "Upgraded" not in cli(*SMALL).err
    assert "needs no upgrade" in cli("upgrade").err


def test_a_store_of_a_newer_mlflow_is_left_alone(lab, cli):
    query(lab, "UPDATE alembic_version SET version_num = 'ffffffffffff'")
    query(lab, "DROP TABLE jobs")
    before = (lab / "mlflow.db").read_bytes()
    for command in (SMALL, ["upgrade"]):
        assert "-m pip install --upgrade" in cli(*command, code=2).err
    assert (lab / "mlflow.db").read_bytes() == before


@pytest.mark.slow
def test_the_advised_upgrade_works_as_printed(tmp_path):
    (folder := tmp_path / "it's 100%20 theirs").mkdir()
    before = their_store(folder, "2.22.0").read_bytes()
    program = {"TTTLAB_COMMAND": f"{sys.executable} -m tttlab"}
    said = finish(*SMALL, cwd=folder, code=2, env=os.environ | program).stderr
    run_advice(said, "keeps a copy: ", cwd=tmp_path)
    assert [kept.read_bytes() for kept in folder.glob("mlflow.db.old-*")] == [before]
    finish(*SMALL, cwd=folder)
    theirs, ours = runs_in(folder)
    assert (theirs.points(), ours.status) == ([("loss", 7, 0.25)], "FINISHED")


KILLED_MIGRATING = """
from sqlalchemy import Engine, event
statements = iter(range(100))
event.listen(Engine, "after_cursor_execute", lambda *_: next(statements, None) is None and kill())
"""
KILLED_SWAPPING = """
class Connection(sqlite3.Connection):
    def backup(self, target):
        target.execute("PRAGMA cache_size = 1")  # so that the file itself is half overwritten
        super().backup(target, pages=100, progress=kill)
sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
"""


@pytest.mark.slow
@pytest.mark.parametrize("moment", [KILLED_MIGRATING, KILLED_SWAPPING], ids=["migrate", "swap"])
def test_a_kill_during_the_upgrade_harms_nothing(cli, tmp_path, moment):
    file = our_store(tmp_path, "2.22.0")
    before = file.read_bytes()
    code = f"""import functools, os, sqlite3
kill = lambda *_: os._exit(9)
{moment}
from tttlab.commands.main import run
run(["upgrade"])"""
    finish("-c", code, program=[sys.executable], cwd=tmp_path, code=9)
    assert (file.read_bytes() != before) == (moment == KILLED_SWAPPING)
    assert query(tmp_path, "PRAGMA integrity_check") == [("ok",)]  # which undoes a half swap
    assert file.read_bytes() == before
    assert "Upgraded" in cli("upgrade").err
    assert is_current(tmp_path)
    assert not list(tmp_path.glob("*draft*"))


@pytest.fixture
def postgres():
    """The URI of a database in a new PostgreSQL on loopback."""
    needs(os.geteuid() == 0 and find_spec("psycopg2"), "root and the postgres extra")
    initdb = needs(sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), "PostgreSQL")[-1]

    def as_postgres(program, *arguments):
        command = [initdb.with_name(program), "-D", "data", *arguments]
        subprocess.run(command, user="postgres", cwd=home, check=True, stdout=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as home:
        shutil.chown(home, "postgres")
        Path(home, "password").write_text("hunter2")
        port = free_port()
        as_postgres("initdb", "--no-sync", "-A", "password", "--pwfile", "password")
        as_postgres("pg_ctl", "-o", f"-k {home} -h 127.0.0.1 -p {port} -F", "-l", "log", "start")
        try:
            yield f"postgresql+psycopg2://postgres:hunter2@127.0.0.1:{port}/postgres"
        finally:
            as_postgres("pg_ctl", "-m", "immediate", "stop")


@pytest.mark.slow
def test_an_older_database_is_left_alone_until_the_advice_is_followed(cli, tmp_path, postgres):
    mlflow()
    import sqlalchemy
    from alembic import command
    from mlflow.store.db.utils import InitialBase, _get_alembic_config

    engine = sqlalchemy.create_engine(postgres, poolclass=sqlalchemy.NullPool)

    def tables():
        return sqlalchemy.inspect(engine).get_table_names()

    assert "no store" in cli("report", "--uri", postgres, code=2).err
    assert tables() == []
    wrong = cli("report", "--uri", postgres.replace("hunter2", "hunter3"), code=2).err
    assert "authentication" in wrong
    assert "hunter3" not in wrong

    (revision,) = query(their_store(tmp_path, "3.1.4").parent, "SELECT * FROM alembic_version")
    InitialBase.metadata.create_all(engine)
    command.upgrade(_get_alembic_config(postgres), revision[0])
    before = tables()
    for arguments in (["ui", "--uri"], ["report", "--uri"], ["upgrade", "--uri"]):
        said = cli(*arguments, postgres, code=2).err
    assert "older MLflow" in cli(f"tracking.uri={postgres}", code=2).err
    assert tables() == before
    assert "hunter2" not in said

    run_advice(said.replace("upgrade URI", f"upgrade {postgres}"), "full URI: ")
    cli(*SMALL, f"tracking.uri={postgres}")
    cli("check", "latest", "--uri", postgres)

    (tmp_path / "own.yaml").write_text(f"tracking:\n  uri: {postgres}\nepisodes: 10")
    cli("-cn", "own.yaml", "hydra.run.dir=kept/run")
    (tmp_path / "own.yaml").unlink()
    sweep = ("-m", "seed=1,2", "hydra.sweep.dir=kept/sweep", "hydra/launcher=submitit_local")
    assert "2 finished" in cli(*sweep, *SMALL, f"tracking.uri={postgres}").out
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert {"config.yaml", "overrides.yaml", "multirun.yaml"} <= {file.name for file in files}
    assert [file for file in files if b"hunter2" in file.read_bytes()] == []

    client = open_store(resolve_address(postgres), writing=True)._client
    client.create_experiment("served", "mlflow-artifacts:/7")
    refused = cli(*SMALL, f"tracking.uri={postgres}", "tracking.experiment=served", code=2).err
    assert "on an MLflow server" in refused
