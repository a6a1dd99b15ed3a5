"""Does what the docs show: writes their files, and runs their code and commands, page by page."""

import re
import shlex
import shutil
import sys
from importlib.util import find_spec

import pytest
from support import ROOT, needs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:tttlab|python run\.py(?! test| reports/)) (.*)", re.MULTILINE)
CLUSTERS = {"launcher=ray": "ray", "launcher=submitit": "submitit"}


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted((ROOT / "reports").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if COMMAND.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_what_a_page_shows_works(lab, cli, page):
    if "import torch" in page.read_text("utf-8"):
        needs(find_spec("torch"), "PyTorch")
    shutil.copytree(ROOT / "examples", lab / "examples")
    sys.modules.pop("monte_carlo", None)
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# (\S+\.(?:py|yaml))\n", code):
            file, content = lab / named[1], code[named.end() :]
            assert not file.exists() or file.read_text() == content
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            for line in COMMAND.findall(code):
                words = shlex.split(line, comments=True)
                plugins = [module for key, module in CLUSTERS.items() if key in line]
                if words == ["ui"]:  # test_ui.py serves it
                    assert "no store" in cli("ui", "--uri", "none.db", code=2).err
                elif "sweeper=optuna" in line and not find_spec("optuna"):
                    assert "needs an extra" in cli(*words, code=2).err
                elif not plugins:
                    cli(*words)
                elif find_spec(plugins[0]):  # test_cluster.py starts one
                    cli(*words, "--cfg", "job")
