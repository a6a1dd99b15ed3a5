from typing import NamedTuple

import numpy as np
import pytest
from support import AGENTS

import tttlab
from tttlab.testing import check_agent
from tttlab.toolkit import pick, spread, tables_of

FREE = tables_of("tictactoe").free


@pytest.mark.parametrize("name", AGENTS)
def test_every_agent_keeps_the_contract(name):
    check_agent(getattr(tttlab, name)())


class ChangedByEvaluation(NamedTuple):
    asked: np.ndarray

    def act(self, position, clock, rng):
        return pick(FREE[position], rng) if self.asked[0] else 0

    def learn(self, game, rng):
        pass

    def policy(self, out):
        self.asked[0] = 1
        spread(FREE, out)


def test_the_contract_catches_an_agent_that_evaluation_changes():
    with pytest.raises(AssertionError, match="must not change the agent"):
        check_agent(ChangedByEvaluation(np.zeros(1)))
