"""`cluedo solve`."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import stops_at_once
from cluedo_env import checks
from cluedo_env.errors import printable
from cluedo_env.files import blaming
from cluedo_env.render.text import percent
from cluedo_env.variant.names import LANGUAGES, display_name

_QUIET_SECONDS = 1.0
_REASONS_LISTED = 5


class _Progress:
    """Shows how far the counting has come, once it has proved slow."""

    due = float("inf")  # the clock starts after the first count, which also loads the engine

    def __call__(self, branches: Sequence[Any]) -> Iterator[Any]:
        with ExitStack() as stack:
            update = None
            for done, branch in enumerate(branches):
                if time.process_time() > self.due:
                    update = update or stack.enter_context(common.progress("Counting deals", len(branches)))
                    update(done)
                yield branch
                self.due = min(self.due, time.process_time() + _QUIET_SECONDS)


def _print_result(result: dict[str, Any], names: dict[str, str]) -> None:
    def listed(cards: list[str]) -> str:
        return ", ".join(names[card] for card in cards)

    deals, sheet = result["deals"], result["probabilities"]
    # Only a doubt is read, and it is marked, so that no estimate passes for a count or a certainty.
    read = {
        card: f"~{min(max(odds['envelope'], 0.01), 0.99):.0%}"
        for card, odds in result["read"].items()
        if 0 < sheet[card]["envelope"] < 1
    }
    is_read = bool(read) and result["read"] != sheet
    common.print_table(
        f"Deals that fit: {deals:,}" if isinstance(deals, int) else f"Deals that fit: about {deals:.3g}",
        ["card", *next(iter(sheet.values())), *["~envelope, read"] * is_read],
        [(names[card], *map(percent, odds.values()), *[read.get(card, "")] * is_read) for card, odds in sheet.items()],
    )
    if is_read:
        print("The figures with ~ are estimates, read from what the players chose to ask. A bluff can mislead them.")
        for reason in result["reasons"][:_REASONS_LISTED]:
            card = reason["card"]
            chances = f"{read[card]} to be in the envelope, where the count gives {percent(sheet[card]['envelope'])}"
            print(printable(f"  {names[card]}: {reason['words']}. It is {chances}."))
        print()
    envelopes = [(listed(each["cards"]), percent(each["probability"])) for each in result["envelopes"][:5]]
    common.print_table("The likeliest envelopes", ["cards", "chance"], envelopes)
    if result["questions"]:
        questions = [(listed(each["cards"]), f"{each['bits']:.2f}") for each in result["questions"]]
        common.print_table(
            "The most informative next question, for each room", ["cards", "bits (estimated)"], questions
        )


@stops_at_once("stopped")
def solve(
    file: Annotated[Path, Argument(help="A typed log or JSON, of at most 1,000 events and 300 kB.")],
    json_file: common.JsonFile = None,
    language: common.Language = "en",
    explain: Annotated[bool, Option("--explain", help="Also print what each line was taken to mean.")] = False,
) -> None:
    """The exact clue sheet for a game at a real table, and what the suggestions hint at."""
    from cluedo_agents.solver import report
    from cluedo_agents.solver.solve import read_file, solve_case

    language = checks.choice(language, "language", LANGUAGES)
    common.check_writable(json_file, file)
    case = read_file(file)
    names = case.card_names.typed or [display_name(card, language) for card in case.cards]
    if explain:  # before solving, since it is most wanted when no deal fits
        print(*report.explanation(case, names), sep="\n", end="\n\n")
    with blaming(file):
        result = solve_case(case, _Progress(), read_rivals=True)
    print(*report.summary(case, whole=explain), sep="\n", end="\n\n")
    _print_result(result, dict(zip(case.cards, names, strict=True)))
    if json_file:
        common.write_output(json_file, result)
