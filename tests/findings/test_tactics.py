import runpy
from pathlib import Path

import pytest

import tttlab
from tttlab.exact.faults import CODES
from tttlab.findings.tactics import from_policy
from tttlab.game.naming import as_game
from tttlab.game.rules import TICTACTOE
from tttlab.players import Target
from tttlab.training.snapshot import Snapshot

PLANTED = runpy.run_path(str(Path(__file__).with_name("planted.py")))


def findings(policy, game=TICTACTOE):
    found = from_policy(Target("", Snapshot(game, policy)))
    return sorted(found, key=lambda finding: CODES.index(finding.code))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "make", "code"), list(PLANTED["cases"]()))
def test_a_planted_fault_is_named_first(name, make, code):
    assert [finding.code for finding in findings(make())][:1] == ([code] if code else [])


def test_a_finding_has_its_rate_a_board_and_a_likely_cause():
    first, _ = findings(tttlab.as_policy(TICTACTOE.masks.argmax(axis=1)))
    assert "lowest legal move 100% of the time. On X../.../..O it takes 1" in first.evidence
    assert "usual cause" in first.fix


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: PLANTED["rules"](PLANTED["ORDERS"][0]), "search is cut short"),
        (lambda: PLANTED["rules"](None), "leaves its move to chance"),
        (lambda: 0.98 * PLANTED["search"]() + 0.02 * PLANTED["RANDOM"], "still explores"),
    ],
)
def test_a_short_search_is_not_blamed_for_what_chance_does(make, cause):
    (*_, last) = findings(make())
    assert (last.code, cause in last.fix) == ("allows_forks", True)


@pytest.mark.parametrize("game", ["tictactoe", "misere", "3x3_line3_gravity", "2x4_line3"])
@pytest.mark.parametrize("ties", ["lowest", "random"])
def test_a_perfect_player_gets_no_finding_beyond_a_slow_win(game, ties):
    found = findings(tttlab.minimax(ties=ties, game=game).chances, as_game(game))
    assert {finding.code for finding in found} <= {"slow_win"}
