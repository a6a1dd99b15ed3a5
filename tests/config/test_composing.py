import inspect
import re
from dataclasses import asdict

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st
from support import AGENTS, ROOT, planned

import tttlab
from tttlab.config.composer import Composer
from tttlab.config.overrides import quoted
from tttlab.config.source import built_in_folder
from tttlab.training.plan import Plan

STUDY = "# @package _global_\n# Größe\ndefaults:\n  - override /agent: score\nepisodes: 77\n"


def config(cli, *words):
    return yaml.safe_load(cli(*words, "--cfg", "job").out)


def test_the_checkouts_conf_wins():
    assert built_in_folder() == ROOT / "conf"


@pytest.mark.parametrize("name", [*AGENTS, "mcts", "dqn", "alphazero"])
def test_every_agent_sits_on_either_side_with_the_defaults_of_the_api(name):
    composed = Composer([]).load([f"agent={name}", f"opponent={name}"])
    assert composed.agent == composed.opponent
    for key, parameter in inspect.signature(getattr(tttlab, name)).parameters.items():
        given = tttlab.Rules(**composed.game) if key == "game" else composed.agent[key]
        assert given == parameter.default
    defaults = asdict(Plan()) | {"episodes": None, "checkpoints": None}  # these are settled late
    assert {key: composed[key] for key in defaults} == defaults


@pytest.mark.parametrize(
    ("typed", "meant"), [("1e6", 10**6), ("1000.0", 1000), ("20_000", 20_000), ("2.5e3", 2500)]
)
def test_episodes_may_be_written_as_people_do(cli, typed, meant):
    assert repr(config(cli, f"episodes={typed}")["episodes"]) == repr(meant)


@pytest.mark.parametrize("name", ["größe", "<b>", "=1+1", "$x_1", "007", "a,b", "it's", "C:\\x\\"])
def test_text_stays_text(cli, name):
    assert config(cli, f"tracking.experiment={name}")["tracking"]["experiment"] == name


@given(st.text("a '\"\\,=ü", max_size=8))
def test_quoting_round_trips(text):
    assert OverridesParser.create().parse_override(f"key={quoted(text)}").value() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("file", ["experiment/mine.yaml", "experiments/mine.yml"])
def test_a_users_yaml_works_as_editors_save_it(cli, tmp_path, encoding, file):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_bytes(STUDY.replace("\n", "\r\n").encode(encoding))
    composed = config(cli, "--config-dir", ".", "experiment=mine")
    assert (composed["episodes"], composed["agent"]["_target_"]) == (77, "tttlab.score")
    assert composed["tracking"]["experiment"] == "mine"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("agent:\n\talpha: 1\n", "mine.yaml, line 2.*tabs"),
        ("seed: 1\nseed: 2\n", "mine.yaml, line 2.*duplicate key seed"),
        ("seed: [1\n", "mine.yaml, line 2"),
        ("- 1\n", "mine.yaml must hold"),
        ("5\n", "mine.yaml must hold"),
        ("agent: score\n", "override /agent: score"),
        ("sweep: 3\n", "sweep must be a list"),
        ("seed: 010\n", "line 1: seed: YAML reads 010 as another number"),
        ("episodes: 1:30\n", "another number"),
        ("seed: 1\nepisodes: 20.000\n", "line 2: .*thousands"),
        ("checkpoints: [1,000, 2,000]\n", "another number"),
        ("checkpoints: [1,500, 2,500]\n", "thousands"),
        ("agent:\n  alpha: '0.25'\n", "no quotes"),
        ("agent:\nalpha: 0.25\n", "line 1: nothing is under agent. Indent"),
        ("agent:\n  gamma: 1\nalpha: 0.25\n", "agent.alpha.*indent"),
        ("episods: 3\n", "Did you mean episodes"),
    ],
)
def test_broken_yaml_gets_a_short_message(cli, tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    shown = cli("-cn", "mine.yaml", code=2).err
    assert re.search(message, shown)
    assert len(shown.splitlines()) <= 2


def test_a_suffix_may_be_in_capitals(cli, tmp_path):
    (tmp_path / "MINE.YAML").write_text("episodes: 7")
    assert config(cli, "-cn", "MINE.YAML")["episodes"] == 7


@pytest.mark.parametrize(
    "line",
    [
        "seat=first swap_every=5",
        "agent.alpha=0.1 agent.alpha_power=0.5",
        "agent.epsilon=0.1 agent.epsilon_end=0.5",
        "agent.load_seed=3",
        "agent.mask_illegal=true rewards.invalid=-1",
        "rewards.opponent_invalid=1",
        "agent=score rewards.step=1",
        "agent=menace rewards.win=5",
        "agent.frozen=true agent.gamma=0.5",
    ],
)
def test_a_key_with_no_effect_gets_one_warning(line):
    _, (warning,) = planned("seed=1,2", *line.split())
    assert warning.startswith(f"{line.split()[-1].partition('=')[0]} has no effect")


def test_a_key_that_matters_to_some_job_gets_no_warning():
    assert planned("seat=first,alternate", "swap_every=5", "rewards.invalid=-1")[1] == []


def test_jobs_are_named_by_what_varies_and_repeats_are_dropped():
    jobs, warnings = planned("agent=qlearn,td", "agent.gamma=1,1.0,0.5", "episodes=10")
    assert [job.name for job in jobs] == [
        f"{agent}-vs-random agent.gamma={gamma}" for agent in ("qlearn", "td") for gamma in (1, 0.5)
    ]
    assert warnings == ["2 of 6 jobs repeat another, and are left out."]


def test_the_command_line_wins_over_a_study():
    jobs, _ = planned("experiment=score_vs_random", "episodes=100", "seeds=2")
    assert len(jobs) == 5
    assert {(job.config["episodes"], job.config["checkpoints"][-1]) for job in jobs} == {(100, 100)}
