"""The docs' examples and the tutorial run, links lead somewhere, and the reference is whole."""

import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import cluedo_agents
import cluedo_env
from support import ROOT

DOCS = ROOT / "docs"
PAGES = {str(path.relative_to(ROOT)): path for path in sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_examples_run(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})


def test_the_tutorial_runs_and_its_agent_learns(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # as if activated
    notebook = nbformat.read(DOCS / "tutorial.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
    printed = "".join(output.get("text", "") for output in outputs)
    score = re.search(r"on race-v1.*?(0\.\d{3})", printed, re.DOTALL)[1]
    assert float(score) > 0.3


def test_links_lead_somewhere():
    """As plain Markdown. `scripts/docs` checks the links of the built site."""
    for page in PAGES.values():
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page.name, anchor)


@pytest.mark.parametrize("package", [cluedo_env, cluedo_agents])
def test_the_reference_has_every_exported_name(package):
    reference = "".join(path.read_text() for path in DOCS.glob("reference/*.md"))
    listed = re.findall(r"^\.\. auto\w+:: [\w.]+\.(\w+)", reference, re.MULTILINE)
    assert set(package.__all__) - set(listed) == set()
