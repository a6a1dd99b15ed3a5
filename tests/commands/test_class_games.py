import inspect
import json
import sys

import pytest
from games import Stones
from support import SMALL, runs_in

import tttlab

OWN = ("game=python", "game.source=stones.py:Stones")


@pytest.fixture
def file(lab):
    (lab / "stones.py").write_text(inspect.getsource(Stones))
    return lab / "stones.py"


@pytest.mark.slow
def test_a_run_opens_whole_after_its_game_is_deleted(cli, lab, file):
    cli(*OWN, "game.args.stones=9", "opponent=self", "episodes=2e4", "checkpoints=4")
    file.unlink()
    graded = json.loads(cli("check", "latest", "--json").out)
    assert (graded["first"]["value"], graded["first"]["optimal"]) == (1, True)
    assert "(9, 0)" in cli("play", "latest", stdin="0\nq\n").out
    cli("export", "latest", "--out", "policy.csv")
    again = json.loads(cli("check", "policy.csv", "--game", "latest", "--json").out)
    assert again["second"]["win"] == pytest.approx(graded["second"]["win"])
    assert "Stones" in cli("report").out
    assert (runs_in(lab)[0].artifacts / "explorer.html").is_file()


@pytest.mark.slow
def test_runs_pool_and_resume_only_if_their_games_agree_move_for_move(cli, lab, file):
    cli(*OWN, *SMALL)
    file.write_text(file.read_text() + "\n# a remark\n")
    cli(*OWN, *SMALL, "resume=true")
    assert len(runs_in(lab)) == 1
    file.write_text(
        file.read_text().replace("1 if position[1] else -1", "-1 if position[1] else 1")
    )
    cli(*OWN, *SMALL, "resume=true")
    assert len(runs_in(lab)) == 2
    assert cli("report").out.count("\n== ") == 2
    first = runs_in(lab)[0].id
    assert "same game" in cli(*OWN, f"agent.load={first}", code=2).err


@pytest.mark.slow
def test_what_a_learner_sees_is_named_only_where_an_edit_has_changed_it(cli, lab, file):
    plain = file.read_text()
    file.write_text(plain + "\n    def symmetries(self, position):\n        return []\n")
    assert "sees" not in cli("-m", *OWN, *SMALL, "agent.symmetry=false,true").out
    assert "sees=" not in cli("report").out
    file.write_text(
        plain + "\n    def symmetries(self, position):\n"
        "        return [((position[0], 1 - position[1]), [0, 1, 2])] * (0 < position[0] < 4)\n"
    )
    cli(*OWN, *SMALL, "agent.symmetry=true", "agent.alpha=0.5")
    assert "sees=" in cli("report").out
    cli(*OWN, *SMALL, "agent.symmetry=true")
    report = cli("report").out
    assert "sees=" in report
    assert "\n4. " in report


def test_a_function_and_a_program_play_a_game_of_ones_own(cli, lab, file):
    (lab / "bot.py").write_text("def move(position):\n    return max(position[0] % 4 - 1, 0)\n")
    (lab / "pipe.txt").write_text(
        "import sys\nfor line in sys.stdin:\n    print(max(eval(line)[0] % 4 - 1, 0), flush=True)\n"
    )
    for target in (["bot.py"], ["pipe.txt", "--exec", f'"{sys.executable}" {{}}']):
        graded = json.loads(cli("check", *target, "--game", "stones.py:Stones", "--json").out)
        assert (graded["first"]["win"], graded["first"]["optimal"]) == (1, True)


def test_a_tracked_loop_on_an_object(cli, lab):
    with tttlab.track("takes-one", game=Stones(5)) as run:
        assert run.checkpoint(1, lambda position: 0)["exact/optimal"] == 0
    assert "it can be stopped" in cli("check", "latest").out


def test_a_faulty_game_is_refused_before_a_run_is_made(cli, lab, file):
    file.write_text(file.read_text().replace("- move - 1", "- move"))
    assert "circle" in cli(*OWN, code=2).err
    assert not runs_in(lab)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="no OpenSpiel for Windows")
def test_a_run_opens_without_openspiel(cli, monkeypatch, lab):
    cli("game=openspiel", "game.name=hex", "game.args.board_size=2", *SMALL)
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    assert json.loads(cli("check", "latest", "--json").out)["first"]["value"] == 1
    cli("report")
