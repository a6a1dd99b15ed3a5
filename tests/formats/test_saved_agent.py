import io

import numpy as np
import pytest
from support import random_policy

from tttlab import InputError
from tttlab.formats.saved_agent import read_agent, write_agent
from tttlab.game.rules import TICTACTOE
from tttlab.training.snapshot import Snapshot

POLICY = random_policy(1)
AGENT = Snapshot(TICTACTOE, POLICY, POLICY * 3, (POLICY * 100).astype(int), False, 12)


@pytest.fixture
def saved(tmp_path):
    write_agent(AGENT, tmp_path / "agent.npz")
    return (tmp_path / "agent.npz").read_bytes()


def changed(content, change):
    arrays = dict(np.load(io.BytesIO(content)))
    np.savez(buffer := io.BytesIO(), **arrays | change(arrays))
    return buffer.getvalue()


def test_the_order_of_positions_does_not_matter(saved):
    backwards = changed(
        saved, lambda arrays: {name: each[::-1] for name, each in arrays.items() if each.ndim}
    )
    read = read_agent(backwards, "it")
    for name, value in vars(AGENT).items():
        assert np.array_equal(getattr(read, name), value)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: content[:50_000] + b"x" * 9 + content[50_009:],
        lambda content: b"not an archive",
        lambda content: changed(content, lambda arrays: {"policy": arrays["policy"] * 2}),
        lambda content: changed(content, lambda arrays: {"values": arrays["values"] * np.nan}),
        lambda content: changed(content, lambda arrays: {"boards": arrays["boards"][1:]}),
        lambda content: changed(content, lambda arrays: {"policy": np.array([{}])}),  # a pickle
    ],
)
def test_a_damaged_agent_is_refused(saved, damage):
    with pytest.raises(InputError, match="it is damaged"):
        read_agent(damage(saved), "it")


def test_a_newer_format_asks_for_an_upgrade(saved):
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        read_agent(changed(saved, lambda arrays: {"format": 99}), "it")
