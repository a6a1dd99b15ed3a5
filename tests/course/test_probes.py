import runpy
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tttlab.course.loading import find_source
from tttlab.course.probes.examination import examine
from tttlab.course.probes.instance import Setup
from tttlab.course.probes.memory import ATTRIBUTE, changes, leaves, spelled
from tttlab.course.tictactoe import LEGAL, SUCCESSOR
from tttlab.exact.faults import CODES, hardly_explores
from tttlab.game.rules import TICTACTOE
from tttlab.players.course_class import REWARDS

LEARNERS = Path(__file__).with_name("learners.py")
STYLES = {style.__name__: style for style in runpy.run_path(str(LEARNERS))["STYLES"]}
QUICK = {("Beads", "prefers_worse"), ("Rows", "move_format:plus_one")}


def cases(pairs):
    return [pytest.param(*pair, marks=() if pair in QUICK else pytest.mark.slow) for pair in pairs]


def examined(style, fault="", told=True):
    player = STYLES[style]("X")
    setup = Setup(
        find_source(f"{LEARNERS}:{style}"),
        asdict(REWARDS) | ({} if told else {"loss": 0.0}),
        told,
        args={"fault": fault},
        eval_attrs={name: 0 for name in ("epsilon", "curiosity") if hasattr(player, name)},
    )
    examination = examine(setup, "agent", timeout=900)
    assert examination.failure is None
    return sorted(examination.findings, key=lambda finding: CODES.index(finding.code))


@pytest.mark.parametrize(
    ("style", "fault"),
    cases((name, fault) for name, style in STYLES.items() for fault in ("", *style.FAULTS)),
)
def test_a_planted_fault_is_named_first_and_a_correct_learner_gets_no_finding(style, fault):
    codes = [finding.code for finding in examined(style, fault)]
    assert codes[:1] == ([fault.partition(":")[0]] if fault else [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("style", "hears"),
    [("Rows", False), ("Beads", False), ("Sampler", False), ("Array", True), ("Bandits", True)],
)
def test_under_the_courses_protocol_only_a_class_that_infers_a_loss_hears_it(style, hears):
    codes = [finding.code for finding in examined(style, told=False)]
    assert codes[:1] == ([] if hears else ["never_hears_loss"])


def test_a_fixed_opening_is_not_taken_for_a_lack_of_exploration():
    visits = np.zeros_like(LEGAL, int)
    visits[0, 4] = 8000
    replies = SUCCESSOR[SUCCESSOR[0, 4], [0, 1, 2, 3, 5, 6, 7, 8]]
    visits[replies, LEGAL[replies].argmax(axis=1)] = 1000
    assert hardly_explores(TICTACTOE, visits)
    visits[replies] += 10 * LEGAL[replies]
    assert not hardly_explores(TICTACTOE, visits)


def test_numbers_are_found_wherever_they_are_kept():
    def memory(player):
        return dict(leaves(player, ((ATTRIBUTE, "self"),)))

    player = SimpleNamespace(rows={"a": [0, 1.0]}, array=np.zeros((2, 2)), pairs={}, log=[])
    player.itself = player
    before = memory(player)
    player.rows["a"][1], player.rows["b"] = 0.5, [0, 0]
    player.array[1, 0], player.pairs["a", 3] = 2, -1
    player.log.append(7)
    assert {spelled(path): change for path, change in changes(before, memory(player)).items()} == {
        "self.rows['a'][1]": (1, 0.5),
        "self.array[1][0]": (0, 2),
        "self.pairs[('a', 3)]": (None, -1),
        "self.log[0]": (None, 7),
    }
