"""The docs' examples run, their links lead somewhere, and their tables say what the code does."""

import re

import pytest
from pydantic import BaseModel

from cluedo_agents.solver.solve import solve_file
from cluedo_agents.training.config import Config
from cluedo_env import Rules, observation_slices
from cluedo_env.encodings.layout import sections
from support import ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_examples_run(page):
    exec("\n".join(blocks(page, "python")), {})


def test_the_sample_files_open(tmp_path):
    for text in blocks("solver.md", "(?:json|text)"):
        (tmp_path / "case").write_text(text)
        assert solve_file(tmp_path / "case")["deals"] > 1
    (tmp_path / "deck").write_text(blocks("rules.md", "json")[0])
    assert sum(Rules(bonus_cards=True, deck=tmp_path / "deck").bonus_deck.counts) == 13


def test_links_lead_somewhere():
    for page in PAGES.values():
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page.name


def test_the_observation_table_is_the_layout():
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| [^|]+ \| (.*) \|$", PAGES["observations.md"].read_text(), re.M)
    assert rows == [(each.name, str(observation_slices()[each.name].start), each.meaning) for each in sections(Rules())]


def test_the_config_table_has_every_key_with_its_help():
    def keys(table, prefix=""):
        for name, field in type(table).model_fields.items():
            if isinstance(field.default, BaseModel):
                yield from keys(field.default, f"{name}.")
            else:
                yield prefix + name, field.description

    table = PAGES["training.md"].read_text().partition("## Config keys")[2]
    rows = re.findall(r"^\| `([\w.]+)` \| .* \| (.*) \|$", table, re.M)
    assert rows == list(keys(Config()))
