import numpy as np
import pytest
from support import after, random_policy

import tttlab
from tttlab.exact.search import losing_line
from tttlab.game.tables import LEGAL
from tttlab.reporting.explorer import explorer_page
from tttlab.training.snapshot import Snapshot


def test_the_page_stays_under_200_kb_with_any_agent():
    values = np.random.default_rng(0).normal(size=LEGAL.shape)
    assert len(explorer_page(Snapshot(random_policy(1), values), "x" * 200).encode()) < 200_000


@pytest.mark.slow
def test_playing_undoing_and_replaying_by_mouse_and_keys_on_a_phone(page, tmp_path):
    policy = tttlab.minimax(ties="lowest").chances.copy()
    policy[after(4)] = np.eye(9)[1]  # its one mistake
    values = np.where(LEGAL, np.arange(9) / 10 + np.arange(len(LEGAL))[:, None] % 5, -np.inf)
    title = "</script><b>größe"
    (tmp_path / "explorer.html").write_text(explorer_page(Snapshot(policy, values), title), "utf-8")
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto((tmp_path / "explorer.html").as_uri())

    def field(number):
        return page.locator(f"[data-field='{number}']")

    assert page.locator("h1").inner_text() == title
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    field(4).click()
    assert field(1).inner_text().split() == ["100%", "value", f"{values[after(4), 1]:g}", "loses"]
    assert field(0).inner_text().split()[::3] == ["0%", "draws"]
    page.keyboard.press("a")
    assert field(1).inner_text() == "O"
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    assert field(3).inner_text() == "X"
    page.get_by_text("Undo", exact=True).click()
    page.keyboard.press("8")
    assert ("%" in field(3).inner_text(), field(8).inner_text()) == (True, "X")

    page.get_by_text("Replay the game that beats it").click()
    page.get_by_text("You win.").wait_for()
    line = losing_line(policy, 1)
    assert [field(move).inner_text() for move in line] == list("XO" * 5)[: len(line)]
    assert page.errors == []
