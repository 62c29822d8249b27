"""`cluedo solve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cluedo_agents.cli import common
from cluedo_env import checks
from cluedo_env.files import write_json
from cluedo_env.render.text import percent
from cluedo_env.variant.names import LANGUAGES, display_name


def solve(
    file: Annotated[Path, Argument(help="A typed log or JSON, of at most 1,000 events and 300 kB.")],
    json_file: common.JsonFile = None,
    language: common.Language = "en",
) -> None:
    """The exact clue sheet for a game played at a real table."""
    from cluedo_agents.people.solver.solve import solve_file

    language = checks.choice(language, "language", LANGUAGES)
    common.check_writable(json_file, file)
    result = solve_file(file)
    sheet = result["probabilities"]

    def names(cards: list[str]) -> str:
        return ", ".join(display_name(card, language) for card in cards)

    common.print_table(
        f"Deals that fit: {result['deals']:,}",
        ["card", *next(iter(sheet.values()))],
        [(names([card]), *map(percent, odds.values())) for card, odds in sheet.items()],
    )
    envelopes = [(names(each["cards"]), percent(each["probability"])) for each in result["envelopes"][:5]]
    common.print_table("The likeliest envelopes", ["cards", "chance"], envelopes)
    if result["questions"]:
        questions = [(names(each["cards"]), f"{each['bits']:.2f}") for each in result["questions"]]
        common.print_table(
            "The most informative next question, for each room", ["cards", "bits (estimated)"], questions
        )
    if json_file:
        write_json(json_file, result)
