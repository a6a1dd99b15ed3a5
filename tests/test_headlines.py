"""Each figure that the README and the studies' pages lead with, against a rerun."""

import numpy as np
import pytest
import yaml
from support import ROOT

import tttlab

pytestmark = pytest.mark.slow


def page(name):
    return (ROOT / name).read_text("utf-8")


def study(name):
    return yaml.safe_load(page(f"experiments/{name}.yaml"))


def test_the_default_run():
    last = tttlab.train(tttlab.qlearn(), checkpoints=[]).iloc[-1]
    assert f"{last['exact/first/win']:.2%}" in page("README.md")
    second = last["exact/second/win"]
    assert f"{second:.1%}" in page("README.md") or f"{second:.2%}" in page("README.md")


def test_the_published_run_of_the_score_learner_is_a_good_one():
    seeds = study("score_vs_random")["seeds"]
    wins = tttlab.train(tttlab.score(), episodes=20_000, seeds=seeds, checkpoints=[])["win_rate"]
    text = " ".join(page("reports/score_vs_random.md").split())
    assert f"{wins.mean():.1%}" in page("README.md")
    assert f"{wins.mean():.1%} at 20,000 games" in text
    assert f"{(wins.round(6) >= 0.845).mean():.1%} of {seeds:,} such seeds reach 84.5%" in text


@pytest.mark.parametrize("learner", ["proof_numbers", "negamax", "qlearn"])
@pytest.mark.parametrize("symmetry", [True, False])
def test_the_games_until_unbeatable(learner, symmetry):
    league = study("league")
    start = f"agent={learner} agent.symmetry={symmetry} ".lower()
    (line,) = [line for line in league["sweep"] if line.startswith(start)]
    words = (word.removeprefix("agent.").split("=") for word in line.split()[1:])
    settings = {key: yaml.safe_load(value) for key, value in words}
    episodes = settings.pop("episodes")
    curves = tttlab.train(
        getattr(tttlab, learner)(**settings),
        "self",
        episodes=episodes,
        seeds=league["seeds"],
        checkpoints=[each for each in league["checkpoints"] if each < episodes],
    )
    last_beaten = curves[curves["exact/unbeatable"] == 0].groupby("seed")["episode"].max()
    safe = curves[curves["episode"] > curves["seed"].map(last_beaten).fillna(0)]
    median = np.sort(safe.groupby("seed")["episode"].min())[(league["seeds"] - 1) // 2]

    tables = page("reports/league.md").split("Without symmetry, a run has")
    assert f"| `{learner}` | {median:,} (" in tables[not symmetry]
    if symmetry:
        assert f" {median:,}" in page("README.md")


def test_an_agent_that_never_hears_of_a_loss_looks_good_in_the_first_seat():
    """The study's own seeds take minutes, so this checks the README's words on two of them."""
    agent = tttlab.python(
        source="tttlab.course_examples:NextTurn", eval_attrs={"epsilon": 0}, samples=2
    )
    rewards = tttlab.Rewards(**yaml.safe_load(page("conf/rewards/course.yaml")))
    last = tttlab.train(agent, episodes=100_000, seeds=2, checkpoints=[], rewards=rewards).mean()
    assert last["exact/first/win"] > 0.9
    assert 0.15 < last["exact/second/loss"] + last["exact/second/invalid"] < 0.25
