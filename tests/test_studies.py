import re
import runpy
import sys

import pytest
from support import ROOT, planned

STUDIES = sorted(config.stem for config in (ROOT / "experiments").glob("*.yaml"))


@pytest.mark.parametrize("name", STUDIES)
def test_every_study_has_its_script_page_and_figure(name):
    assert planned(f"experiment={name}")[0]
    for file in (f"{name}.py", f"{name}.md", f"figures/{name}.png"):
        assert (ROOT / "reports" / file).is_file()


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_every_study_runs_briefly_and_its_script_draws_it(lab, cli, monkeypatch, name):
    cli(
        f"experiment={name}",
        "episodes=400",
        "seeds=2",
        "checkpoints=[100,200,300]",
        *(["swap_every=100", "window=100"] if name == "qlearn_vs_random" else []),
    )
    monkeypatch.syspath_prepend(ROOT / "reports")
    monkeypatch.setattr(sys, "argv", [name, "--out", "pages"])
    runpy.run_path(str(ROOT / "reports" / f"{name}.py"), run_name="__main__")
    page = (lab / "pages" / f"{name}.md").read_text("utf-8")
    assert page != (ROOT / "reports" / f"{name}.md").read_text("utf-8")
    assert not re.search(r"\b(nan|inf)\b", page)
    assert (lab / "pages/figures" / f"{name}.png").stat().st_size > 10_000
