import re
import runpy
import sys

import pytest
import yaml
from support import ROOT, planned

STUDIES = sorted(config.stem for config in (ROOT / "experiments").glob("*.yaml"))


@pytest.mark.parametrize("name", STUDIES)
def test_every_study_has_its_script_page_and_figure(name):
    assert planned(f"experiment={name}")[0]
    for file in (f"{name}.py", f"{name}.md", f"figures/{name}.png"):
        assert (ROOT / "reports" / file).is_file()


@pytest.fixture
def written_page(lab, monkeypatch):
    """Runs a study's script on the lab's store, and returns the page."""
    monkeypatch.syspath_prepend(ROOT / "reports")

    def write(name):
        monkeypatch.setattr(sys, "argv", [name, "--out", "pages"])
        runpy.run_path(str(ROOT / "reports" / f"{name}.py"), run_name="__main__")
        return (lab / "pages" / f"{name}.md").read_text("utf-8")

    return write


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_every_study_runs_briefly_and_its_script_draws_it(lab, cli, written_page, name):
    cli(
        f"experiment={name}",
        "episodes=400",
        "seeds=2",
        "checkpoints=[200]" if name == "course_pitfalls" else "checkpoints=[100,200,300]",
        *(["swap_every=100", "window=100"] if name == "qlearn_vs_random" else []),
    )
    page = written_page(name)
    assert not re.search(r"\b(nan|inf)\b", page)
    figures = re.findall(r"!\[.*\]\((.*)\)", page)
    assert f"figures/{name}.png" in figures
    assert all((lab / "pages" / figure).stat().st_size > 10_000 for figure in figures)


@pytest.mark.slow
def test_a_whole_rerun_writes_the_published_page(cli, written_page):
    cli("experiment=random_baseline")
    published = (ROOT / "reports/random_baseline.md").read_text("utf-8")
    assert written_page("random_baseline") == published


def test_the_league_holds_what_the_search_can_print(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "reports")
    search = runpy.run_path(str(ROOT / "reports/league_search.py"))
    league = yaml.safe_load((ROOT / "experiments/league.yaml").read_text("utf-8"))
    lines = [dict(word.split("=") for word in line.split()) for line in league["sweep"]]
    assert [line["agent"] for line in lines] == [n for n in search["LEARNERS"] for _ in range(2)]
    for key, values in search["GRID"].items():
        tried = [str(value).lower() for value in values]
        assert all(line.get(f"agent.{key}", tried[0]) in tried for line in lines)
    assert min(seed for seed, _, _ in search["ROUNDS"]) >= league["seeds"]
