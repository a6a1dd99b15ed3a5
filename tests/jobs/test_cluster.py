import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
from support import needs

import tttlab


@pytest.mark.slow
def test_a_ray_cluster_logs_to_a_server_on_postgresql(tmp_path):
    needs(shutil.which("unshare") and shutil.which("ip") and os.geteuid() == 0, "root and iproute2")
    needs(find_spec("ray") and find_spec("psycopg2"), "the ray and postgres extras")
    initdb = needs(sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), "PostgreSQL")[-1]

    # Sockets need a short path, and the database's user must be able to enter it.
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        Path(scratch, "postgres").mkdir()
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            [
                *("unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"),
                *("bash", Path(__file__).with_name("cluster.sh")),
                *("-m", "agent.alpha=0.1,0.2,0.3", "episodes=20000", "checkpoints=4"),
            ],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "SCRATCH": scratch, "POSTGRES": str(initdb.parent)},
            capture_output=True,
            text=True,
            timeout=900,
        )
    said = {file.stem: file.read_text() for file in tmp_path.glob("*.txt")}
    assert done.returncode == 0, done.stderr + str(list(said.items()))[:5000]

    assert "Jobs: 3 finished." in said["sweep"]
    assert "Jobs: 3 finished before." in said["resumed"]
    assert "The agent" in said["play"] or "Invalid move" in said["play"]
    assert "http://127.0.0.1:5000/#/experiments/" in said["ui"]
    summary = pd.read_csv(tmp_path / "report/summary.csv")
    assert len(summary) == 3
    for alpha, wins in zip(summary["agent.alpha"], summary["exact/second/win"], strict=True):
        local = tttlab.train(tttlab.qlearn(alpha=alpha), episodes=20_000, checkpoints=[])
        assert wins == pytest.approx(local["exact/second/win"].item(), abs=1e-12)
    checked = json.loads((tmp_path / "check.json").read_text())["second"]["win"]
    assert (summary["exact/second/win"] - checked).abs().min() < 1e-12

    artifacts = [file.read_bytes() for file in (tmp_path / "served").rglob("*.*")]
    assert len(artifacts) == 3 * 7
    assert b"hunter2" not in b"".join(artifacts) + "".join(said.values()).encode()
