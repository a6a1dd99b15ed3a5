import pytest
from support import SMALL, query, runs_in

FROM_LATEST = ("-m", "agent.alpha=0.1,0.2,0.3", "agent.load=latest", *SMALL)


@pytest.fixture
def cut_short(lab, cli):
    """A trained agent, and a sweep from it whose first job was stopped. Returns the agent's id."""
    cli(*SMALL)
    cli("-m", "agent.alpha=0.1", "agent.load=latest", *SMALL)
    original, stopped = runs_in(lab)
    query(lab, "UPDATE runs SET status = 'KILLED' WHERE run_uuid = ?", stopped.id)
    return original.id


def test_a_resumed_sweep_starts_from_the_same_agent_and_stays_one_sweep(lab, cli, cut_short):
    cli(*FROM_LATEST, "resume=true")
    assert "3 finished before" in cli(*FROM_LATEST, "resume=true").out
    _, *swept = runs_in(lab)
    assert [run.params["agent.load"] for run in swept] == [cut_short] * 4
    assert len({run.tags["tttlab.sweep"] for run in swept}) == 1


def test_resume_asks_when_latest_has_become_another_agent(lab, cli, cut_short):
    cli("seed=1", *SMALL)
    assert f"agent.load={cut_short}" in cli(*FROM_LATEST, "resume=true", code=2).err
    assert len(runs_in(lab)) == 3


@pytest.mark.parametrize("name", ["curves.parquet", "agents/agent-seed0.npz", "explorer.html"])
def test_resume_runs_a_damaged_job_again(lab, cli, name):
    cli(*SMALL)
    file = runs_in(lab)[0].artifacts / name
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    cli("resume=true", *SMALL)
    assert "finished before" in cli("resume=true", *SMALL).err
    assert len(runs_in(lab)) == 2


def test_two_names_for_one_loaded_run_make_one_job(lab, cli):
    cli(*SMALL)
    (first,) = runs_in(lab)
    shown = cli("-m", f"agent.load=latest,{first.id}", *SMALL)
    assert "1 of 2 jobs repeat another" in shown.err
    assert [run.params["agent.load"] for run in runs_in(lab)[1:]] == [first.id]
