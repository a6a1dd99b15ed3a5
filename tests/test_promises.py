"""What releases have offered and stored. A line leaves only with a step in CHANGELOG.md."""

import inspect
import json
import re
import shutil
from contextlib import suppress

import pytest
import yaml
from support import ROOT, runs_in

import tttlab
from tttlab import testing, toolkit
from tttlab.commands import main
from tttlab.recording.records import flattened

EPSILON = "epsilon epsilon_start epsilon_end epsilon_episodes"
TD = f"alpha alpha_power gamma {EPSILON} initial_value ties symmetry"
AGENT_KEYS = {
    "random": "",
    "minimax": "ties noise",
    "score": f"{EPSILON} initial_value ties symmetry",
    "qlearn": f"{TD} mask_illegal",
    "sarsa": f"{TD} mask_illegal",
    "expected_sarsa": f"{TD} mask_illegal",
    "double_q": f"{TD} mask_illegal",
    "td": TD,
    "menace": "symmetry",
    "negamax": "ties symmetry",
    "proof_numbers": "symmetry",
    "python": "source args eval_attrs tell_result samples",
}
LOADING = "load load_seed load_side frozen"
REWARDS = "win draw loss step invalid opponent_invalid"
RUN_KEYS = "episodes window checkpoints seat swap_every seed seeds"


def words(text):
    return set(text.split())


def parameters(function):
    return list(inspect.signature(function).parameters)


def test_the_python_api():
    others = "BOARDS Board InputError Player Rewards evaluate train train_policy"
    others += " as_policy load_curves load_policy track"
    assert all(hasattr(tttlab, name) for name in tttlab.__all__)
    assert set(tttlab.__all__) >= words(others) | set(AGENT_KEYS)
    assert "check_agent" in testing.__all__
    assert set(toolkit.__all__) >= words(
        "Agent Clock Estimates Game Step Table new_table pick q_settings spread tables_of "
        "WIN DRAW LOSS INVALID OPPONENT_INVALID"
    )
    for name, keys in AGENT_KEYS.items():
        assert set(parameters(getattr(tttlab, name))) >= words(keys)
    assert set(parameters(tttlab.Rewards)) >= words(REWARDS)
    assert (
        parameters(tttlab.train)[:2] == parameters(tttlab.train_policy)[:2] == ["agent", "opponent"]
    )
    assert parameters(toolkit.Table.store) == ["self", "position", "move", "value", "visits"]
    assert parameters(toolkit.Estimates.update) == ["self", "step", "future"]
    assert set(toolkit.Step._fields) >= words("position move reward last next_position next_move")
    assert set(toolkit.Game._fields) >= words("positions moves length seat outcome reward clock")
    assert set(toolkit.Table._fields) >= words("values visits best greedy")
    assert list(tttlab.BOARDS) == sorted(
        tttlab.BOARDS, key=lambda board: (-board.count("."), board)
    )


def test_the_networks_and_the_search():
    network = "hidden learning_rate batch_size game"
    assert set(parameters(tttlab.dqn)) >= words(f"{network} gamma {EPSILON}")
    assert set(parameters(tttlab.alphazero)) >= words(f"{network} simulations")
    assert set(parameters(tttlab.mcts)) >= words("simulations game")
    assert set(toolkit.__all__) >= words("Features Network choose new_features new_network softmax")
    assert set(dir(toolkit.Features)) >= words("at free size")
    assert set(dir(toolkit.Network)) >= words("forward output add_error backward step best policy")


def test_a_loop_of_ones_own(lab):
    assert parameters(tttlab.track)[:5] == ["name", "params", "seed", "experiment", "uri"]
    with tttlab.track("mine", game="tictactoe", resume=True) as run:
        assert parameters(run.checkpoint)[:4] == ["episodes", "policy", "outcomes", "metrics"]
        run.checkpoint(1, "minimax")
    assert run.id


def test_the_tables_that_the_api_returns():
    settings = dict.fromkeys(words(RUN_KEYS), 1) | {"seat": "first", "rewards": tttlab.Rewards()}
    exact = {
        f"exact/{seat}/{each}"
        for seat in ("first", "second")
        for each in words("win draw loss invalid")
    }
    exact |= words("exact/unbeatable exact/win exact/exploitability")
    assert set(tttlab.train(tttlab.qlearn(), tttlab.qlearn(), **settings)) >= (
        words("seed episode win_rate draw_rate loss_rate invalid_rate opponent_invalid_rate")
        | exact
        | {f"opponent_{name}" for name in exact}
    )
    graded = tttlab.evaluate(tttlab.train_policy(tttlab.random(), episodes=1))
    assert list(graded.index) == ["first", "second"]
    assert set(graded) >= words(
        "win draw loss invalid ceiling unbeatable losing_line exploitability"
    )


@pytest.mark.parametrize("name", AGENT_KEYS)
def test_the_config_keys(cli, name):
    source = ["agent.source=tttlab.course_examples:AtOnce"] * (name == "python")
    config = yaml.safe_load(cli(f"agent={name}", *source, "tracking.uri=x.db", "--cfg", "job").out)
    loading = "" if name in ("random", "minimax") else LOADING
    assert set(config.pop("agent")) >= words(f"_target_ {AGENT_KEYS[name]} {loading}")
    assert set(flattened(config)) >= {f"rewards.{key}" for key in words(REWARDS)} | words(
        f"{RUN_KEYS} resume opponent._target_ tracking.experiment tracking.retry_seconds "
        "objective timeout tracking.run_name"
    )


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("", "-m --multirun -cd --config-dir -cp --config-path -cn --config-name -c --cfg"),
        ("", "--resolve --version --package --info --shell-completion"),
        ("check", "--seed --side --uri --json --require-unbeatable --against --out --timeout"),
        ("check", "--game --exec --board --marks --plays --moves --seats --set"),
        ("check", "--train --tournament --feedback"),
        ("export", "--game --exec"),
        ("play", "--game --exec"),
        ("export", "--seed --side --uri --out"),
        ("play", "--seed --side --uri --seat --values"),
        ("report", "--experiment --filter --metric --out --uri --reach"),
        ("report", "--baseline --x --minimise --maximise"),
        ("runs", "--experiment --uri"),
        ("ui", "--port --uri"),
        ("upgrade", "--uri"),
        ("upload", "--uri"),
    ],
)
def test_the_commands_and_their_flags(capsys, command, flags):
    with suppress(SystemExit):
        main.run([*command.split(), "--help"])
    assert set(re.findall(r"-[\w-]+", capsys.readouterr().out)) >= words(flags)


def test_the_names_of_games_opponents_and_networks(cli):
    assert set(tttlab.__all__) >= words("as_game openspiel best_response past ppo")
    for name, keys in {
        "ppo": "hidden learning_rate batch_size rollout epochs clip entropy gamma symmetry game",
        "dqn": "symmetry replay_size target_every mask_illegal",
        "alphazero": "symmetry eval_simulations",
        "minimax": "depth",
        "past": "every keep game",
        "track": "against store_code",
    }.items():
        assert set(parameters(getattr(tttlab, name))) >= words(keys)
    assert set(toolkit.tables_of("nim")._fields) >= words("successor free mover open")
    assert set(tttlab.train(tttlab.random(), episodes=1)) >= words(
        "exact/loss exact/return exact/mistakes seconds"
    )
    assert set(re.split(r"[=|,\s]", cli("--help").out)) >= words("nim hex dots_and_boxes pool past")


def test_a_run_of_format_3_opens_whole(cli, tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_3.zip", tmp_path)
    (stored,) = runs_in(tmp_path)
    last = stored.curves.query("seed == 1").iloc[-1]
    for side, prefix in (("agent", "exact"), ("opponent", "opponent_exact")):
        graded = json.loads(cli("check", "latest", "--seed", 1, "--side", side, "--json").out)
        assert graded["second"]["win"] == pytest.approx(last[f"{prefix}/second/win"], abs=1e-12)
    assert "Stones" in cli("report", "--metric", "vs/minimax/return").out
    cli("--config-name", stored.artifacts / "config.yaml")
    assert runs_in(tmp_path)[-1].curves[list(stored.curves)].equals(stored.curves)


def test_a_run_of_format_1_opens_whole(cli, tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_1.zip", tmp_path)
    (stored,) = runs_in(tmp_path)
    last = stored.curves.query("seed == 1").iloc[-1]
    for side, prefix in (("agent", "exact"), ("opponent", "opponent_exact")):
        graded = json.loads(cli("check", "latest", "--seed", 1, "--side", side, "--json").out)
        assert graded["second"]["win"] == pytest.approx(last[f"{prefix}/second/win"], abs=1e-12)
    assert "qlearn-vs-score" in cli("report").out
    cli("agent.load=latest", "episodes=10")
    cli("--config-name", stored.artifacts / "config.yaml")
    assert runs_in(tmp_path)[-1].curves[list(stored.curves)].equals(stored.curves)


def test_the_names_of_other_games(cli):
    assert parameters(tttlab.Rules) == ["rows", "columns", "line", "gravity", "misere"]
    game = tttlab.Rules(2, 4, gravity=True)
    assert list(game.boards) == sorted(game.boards, key=lambda board: (-board.count("."), board))
    assert (game.observations.shape[1:], game.masks.shape[1:]) == ((2, 4, 2), (4,))
    for name in words("evaluate as_policy track") | set(AGENT_KEYS) - {"python"}:
        assert "game" in parameters(getattr(tttlab, name))
    assert "rules" in toolkit.Table._fields
    assert "exact/optimal" in tttlab.train(tttlab.random(), episodes=1)
    assert set(re.split(r"[=|,\s]", cli("--help").out)) >= words(
        "tictactoe misere three_by_four connect_three connect_four four_by_four"
    )


@pytest.mark.slow
def test_a_run_of_format_2_opens_whole(cli, tmp_path):
    shutil.unpack_archive(ROOT / "tests/fixtures/format_2.zip", tmp_path)
    (stored,) = runs_in(tmp_path)
    last = stored.curves.query("seed == 1").iloc[-1]
    for side, prefix in (("agent", "exact"), ("opponent", "opponent_exact")):
        graded = json.loads(cli("check", "latest", "--seed", 1, "--side", side, "--json").out)
        assert graded["second"]["win"] == pytest.approx(last[f"{prefix}/second/win"], abs=1e-12)
    assert "qlearn" in cli("report").out
    cli("--config-name", stored.artifacts / "config.yaml", "agent.load=latest", "episodes=10")
    cli("--config-name", stored.artifacts / "config.yaml")
    assert runs_in(tmp_path)[-1].curves[list(stored.curves)].equals(stored.curves)
