import sys

import pytest
from support import ROOT, SMALL, runs_in

EXAMPLE = (ROOT / "examples/own_rule/monte_carlo.py").read_text()


@pytest.fixture
def rule(lab):
    """Writes the example with some changes, and returns the words that run it."""

    def write(*changes):
        code = EXAMPLE
        for old, new in changes:
            assert old in code
            code = code.replace(old, new)
        (lab / "agent").mkdir(exist_ok=True)
        (lab / "agent/mine.yaml").write_text("_target_: my_rule.monte_carlo")
        (lab / "my_rule.py").write_text(code)
        return ("--config-dir", ".", "agent=mine", *SMALL)

    yield write
    for name in ("my_rule", "my_constants"):
        sys.modules.pop(name, None)


@pytest.mark.slow
def test_a_rule_has_settings_of_its_own_and_its_files_are_stored(lab, cli, rule):
    (lab / "my_constants.py").write_text("START = 0.0")
    words = rule(
        ("from typing", "from my_constants import START\nfrom typing"),
        ("future = 0.0", "future = START"),
        ("def monte_carlo(q):", "def monte_carlo(q, extra=1):\n    assert extra in (1, 2)"),
    )
    cli(*words, "agent.extra=2", "agent.gamma=0.5")
    assert "AssertionError" in cli(*words, "agent.extra=3", code=2).err
    (run,) = runs_in(lab)
    assert (run.params["agent"], run.params["agent.extra"]) == ("monte_carlo", "2")
    stored = {file.name for file in (run.artifacts / "source/agent").iterdir()}
    assert stored == {"my_rule.py", "my_constants.py"}


@pytest.mark.slow
def test_a_policy_that_is_none_fails_the_run(lab, cli, rule):
    assert "add up to 1" in cli(*rule(("self.q.policy(out)", "out[0, 0] = 1.0")), code=1).err
    (run,) = runs_in(lab)
    assert (run.status, run.metrics) == ("FAILED", {})


def test_assigning_to_a_field_is_refused_briefly(lab, cli, rule):
    shown = cli(*rule(("future = 0.0", "future = self.q.gamma = 0.0")), code=2).err
    assert "nor assign to its fields" in shown
    assert len(shown.splitlines()) < 15
    assert runs_in(lab) == []
