"""Settings for Sphinx. `scripts/docs` builds from the root of the repository, so links work as in plain Markdown."""

import shutil
import subprocess
import sys
from pathlib import Path

from sphinx.application import Sphinx

project = "Cluedo RL"
html_title = "Cluedo for reinforcement learning"
html_theme = "furo"
html_show_copyright = False
html_copy_source = False

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/*.ipynb", "docs/reference/*.md"]
myst_heading_anchors = 4
nb_execution_mode = "off"  # the notebook is stored with its outputs, and the tests run it

default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types, with the shapes of arrays
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

SIDEBAR = {
    "Start": ["docs/tutorial", "docs/rules", "docs/tasks"],
    "How to": [
        "docs/environments",
        "docs/observations",
        "docs/training",
        "docs/sweeps",
        "docs/agents",
        "docs/arena",
        "docs/reading",
        "docs/openspiel",
        "docs/language-models",
        "docs/outside",
        "docs/play",
        "docs/studies",
        "docs/solver",
    ],
    "Background": ["docs/methods", "docs/results", "docs/formats", "CHANGELOG", "CONTRIBUTING"],
    "Reference": [
        "docs/reference/environments",
        "docs/reference/game",
        "docs/reference/agents",
        "docs/reference/training",
        "docs/reference/config",
        "docs/reference/commands",
    ],
}


def add_generated_text(app: Sphinx, page: str, source: list[str]) -> None:
    """Append the sidebar to the README, and every command's `--help` to the page of commands."""
    if page == root_doc:
        for caption, pages in SIDEBAR.items():
            source[0] += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])
    if page == "docs/reference/commands":
        command = [sys.executable, "-m", "typer", "cluedo_agents.cli", "utils", "docs", "--name", "cluedo"]
        manual = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        source[0] += manual.partition("\n")[2]  # without its title


def keep_colons(app: Sphinx, kind: str, name: str, member: object, options: object, lines: list[str]) -> None:
    """Napoleon takes the text before the first colon of an attribute's docstring for its type. Ours name none."""
    if kind in ("attribute", "data", "property") and lines:
        lines[0] = f": {lines[0]}"


def skip_bare_fields(app: Sphinx, kind: str, name: str, member: object, skip: bool, options: object) -> bool | None:
    """Leave out a named tuple's automatic docstrings."""
    return True if str(member.__doc__).startswith("Alias for field number") and not skip else None


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    """Web servers look for index.html."""
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_generated_text)
    app.connect("autodoc-process-docstring", keep_colons, priority=100)  # before Napoleon
    app.connect("autodoc-skip-member", skip_bare_fields)
    app.connect("build-finished", add_front_page)
