"""The pages, in Chromium."""

import shutil

from cluedo_agents.registry import CHAMPION


def test_the_report_shows_its_plots_and_keeps_names_as_text(cluedo, browse):
    shutil.copytree(CHAMPION, "<script>$x^$")
    cluedo("tournament", "<script>$x^$", "support:Raiser", "logician", "--deals", 2, "--out", "t")
    page = browse("t/report.html")
    assert "<script>$x^$" in page.inner_text("body")
    assert "RuntimeError: <script>alert(1)</script>" in page.inner_text("body")
    assert page.evaluate("[document.scripts.length, [...document.images].filter(i => i.naturalWidth).length]") == [0, 3]
