"""A check that the tests of reports share."""


def off_screen(page):
    """The text of the cells that cannot be seen without scrolling sideways. Only the match-ups may scroll."""
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    return page.locator("table:not(.matrix) :is(td, th)").evaluate_all(
        "cells => cells.filter(cell => cell.getBoundingClientRect().right > innerWidth).map(cell => cell.innerText)"
    )
