import os
import sys
from typing import NamedTuple

import numpy as np
import pytest
from support import finish

import tttlab

AGENT = """
from typing import NamedTuple
import helper

class Stubborn(NamedTuple):
    unused: float
    def act(self, position, clock, rng): return 0
    def learn(self, game, rng): pass
    def policy(self, out):
        for position in range(len(out)):
            for field in range(9):
                out[position, field] = field == helper.favourite() + {offset}
"""
FAVOURITE = (
    "import tttlab, mine; print(tttlab.train_policy(mine.Stubborn(0.0), episodes=1)[0].argmax())"
)


@pytest.mark.slow
def test_the_disk_cache_is_used_follows_edits_and_survives_a_deleted_agent(tmp_path):
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def python(code):
        return finish("-c", code, program=[sys.executable], cwd=tmp_path, env=environment).stdout

    def favourite(offset, constant):
        (tmp_path / "mine.py").write_text(AGENT.format(offset=offset))
        (tmp_path / "helper.py").write_text(f"FIELD = {constant}\ndef favourite(): return FIELD")
        return int(python(FAVOURITE))

    def cached():
        return {file: file.stat().st_mtime_ns for file in (tmp_path / "cache").rglob("*.nbc")}

    assert favourite(0, 1) == 1
    before = cached()
    assert favourite(0, 1) == 1
    assert cached() == before != {}
    assert favourite(2, 1) == 3
    assert favourite(2, 5) == 7
    (tmp_path / "mine.py").unlink()
    built_in = "import tttlab; print(len(tttlab.train(tttlab.random(), episodes=2)))"
    assert python(built_in) == "2\n"
    for file in cached():
        file.write_bytes(b"damaged")
    assert python(built_in) == "2\n"


class Allocating(NamedTuple):
    size: int

    def act(self, position, clock, rng):
        return int(np.zeros(self.size).argmax())

    def learn(self, game, rng):
        pass

    def policy(self, out):
        pass


def test_a_rule_that_cannot_be_compiled_gets_a_short_message():
    with pytest.raises(tttlab.InputError, match="may not create arrays") as caught:
        tttlab.train(Allocating(9), episodes=1)
    assert len(str(caught.value).splitlines()) < 15


def test_a_class_can_be_defined_again_as_in_a_notebook():
    for favourite in (2, 5):
        cell = {"__name__": "__main__"}
        exec(
            AGENT.replace("import helper", "")
            .replace("helper.favourite() + ", "")
            .format(offset=favourite),
            cell,
        )
        assert tttlab.train_policy(cell["Stubborn"](0.0), episodes=1)[0].argmax() == favourite
