"""The tournament's page, with sixteen long names."""

import base64
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from browser import LAPTOP, PHONE, SMALL_PHONE
from cluedo_agents.arena.entrants import entered
from cluedo_agents.arena.labels import USUAL_LENGTH, short_labels
from cluedo_agents.arena.plan import Plan
from cluedo_agents.arena.tournament import run_tournament
from cluedo_agents.registry import SHIPPED
from cluedo_env import Rules
from report_pages import off_screen

NAMES = [
    f"gambler:threshold={threshold},drag={drag},alarm=0.5,solitude=0.25,secrecy=0.125,eagerness=0.25"
    for threshold in (0.1, 0.2, 0.4, 0.8)
    for drag in (0, 0.25, 0.5, 1)
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with entered(NAMES, Rules(2)) as entrants:
        run_tournament(Plan.of(NAMES, entrants, Rules(2), 1), entrants, folder)
    return folder


@pytest.mark.parametrize(
    "names",
    [
        NAMES,
        [
            f"/data/runs/sweep-of-{size}/seed-{seed}/checkpoints/step-000002000000"
            for size in (64, 128)
            for seed in "012"
        ],
        ["x" * 60 + "a", "x" * 60 + "b", "a" + "x" * 60, "gambler"],
        [f"{'x' * 30}{letter}{'y' * 30}" for letter in "ab"],
        [f"runs/{'a-long-name-' * 4}{ending}" for ending in ("1", "1-1", "1-1-1")],
    ],
)
def test_short_labels_keep_what_tells_names_apart(names):
    labels = short_labels(names)
    assert len(set(labels)) == len(names)
    assert max(map(len, labels)) <= USUAL_LENGTH


@pytest.mark.parametrize(
    ("form", "parts"),
    [
        ("/home/me/experiments/runs/{}/checkpoints/step-000002000000", ["lr-1/seed-2", "lr-2/seed-1", "lr-2/seed-2"]),
        ("llm:model=vendor/a.very.long.name.{}.of.a.model.in.one.word,temperature=0.7", ["7b", "8b"]),
        ("my_package.agents.planning:Planner:depth=2,{}", ["seconds=10", "prune=true,seconds=10"]),
        (
            "gambler:{},alarm=0.5",
            [f"threshold={a},eagerness={b},solitude={c}" for a in (0.1, 0.2) for b in (0.1, 0.2) for c in (0.1, 0.2)],
        ),
    ],
)
def test_a_label_shows_every_setting_that_its_name_needs(form, parts):
    labels = short_labels([form.format(part) for part in parts])
    for part, label in zip(parts, labels, strict=True):
        assert part in label
        assert len(label) < len(form.format(part))


def test_every_plot_has_a_distinct_label_for_each_agent(folder):
    plots = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', (folder / "report.html").read_text())
    assert len(plots) == 3
    for plot in plots:
        texts = ElementTree.fromstring(base64.b64decode(plot)).itertext()
        assert len({text.partition(". ")[2] for text in texts if "threshold" in text}) == 16


@pytest.mark.parametrize(("width", "theme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_the_verdict_and_the_first_agent_and_its_figures_are_on_the_first_screen(folder, browse, width, theme):
    best = json.loads(Path(folder, "results.json").read_text())["agents"][0]
    page = browse(folder / "report.html", width, theme)
    assert page.inner_text(".leader b").startswith("Too close to call")
    assert "on 1 deal," in page.inner_text("body")
    cell = page.locator(".ranking .share").first
    assert cell.inner_text().startswith(f"{best['win_rate']:.3f}")
    box = cell.bounding_box()
    assert box["x"] + box["width"] <= width
    assert box["y"] + box["height"] <= page.viewport_size["height"] / 2
    assert off_screen(page) == []
    assert page.locator("figure figcaption").count() == page.locator("img").count()
    assert "late turns rest on few games" in page.inner_text("body")


def test_the_report_shows_its_plots_and_keeps_names_as_text(cluedo, browse):
    shutil.copytree(SHIPPED["champion-v1"], "<script>$x^$")
    cluedo("tournament", "<script>$x^$", "support:Raiser", "logician", "--deals", 2, "--no-isolate", "--out", "t")
    page = browse("t/report.html")
    assert "<script>$x^$" in page.inner_text("body")
    assert "RuntimeError: <script>alert(1)</script>" in page.inner_text("body")
    assert page.evaluate("[document.scripts.length, [...document.images].filter(i => i.naturalWidth).length]") == [0, 3]


def test_an_agent_that_always_forfeits_spoils_no_interval_and_shows_on_a_phone(cluedo, browse):
    names = [NAMES[-1], "logician", "support:Raiser"]
    out = cluedo("tournament", *names, "--players", 3, "--deals", 60, "--no-isolate", "--workers", 1, "--out", "t").out
    first, second, last = json.loads(Path("t/results.json").read_text())["agents"]
    assert first["rating"] == pytest.approx(-second["rating"])
    assert all(each["rating_interval"][1] - each["rating_interval"][0] < 120 for each in (first, second))
    assert last["rating_interval"][1] < -400
    assert "mean of the agents other than support:Raiser" in out
    page = browse("t/report.html", SMALL_PHONE)
    assert "mean of the agents other than support:Raiser" in page.inner_text("body")
    assert page.inner_text(".ranking small.forfeited") == f"{last['forfeits']:,} forfeits"
    assert page.is_visible(".ranking small.forfeited")
    assert off_screen(page) == []
