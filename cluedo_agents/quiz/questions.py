"""The quiz's questions: seeded positions from games between built-in agents, each with its exact answer."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from cluedo_agents.language import prompts, rulebook
from cluedo_agents.language.chat import Messages
from cluedo_agents.language.transcripts import digest
from cluedo_agents.quiz.deduction import DIFFICULTIES, Holder, certain_cards, count_deals, difficulties, envelope_odds
from cluedo_agents.registry import make_agent
from cluedo_env import CluedoError, Game, Rules, View, checks
from cluedo_env.rules.chance import derive_seed
from cluedo_env.variant.rules import checked_rules

FORMAT = 1
MAX_QUESTIONS = 100_000
Question = dict[str, Any]

_PLAYERS = ("notetaker", "logician", "gambler")
_GAMES_SEARCHED, _MOST_GAMES = 6, 60  # the more only while no position will do at all
_POSITIONS_SEARCHED = 12  # in each game

HOW_TO_ANSWER = (
    'End your reply with one JSON object of the form {"certain": {"CARD": "PLACE", ...}, "odds": {"CARD": CHANCE, ...}}'
)


def make_questions(rules: Rules | None = None, count: int = 100, seed: int = 0) -> list[Question]:
    """Make questions to train on, with their answers. The quiz asks none of them, on any seed.

    Each is one seat's view of a game between notetakers, logicians and gamblers, without the walking. The questions
    aim at the four difficulties in turn, so hard ones are more common than in play.

    Args:
        rules: The variant. The default is `Rules()`.
        count: How many to make, at most 100,000.
        seed: Fixes the questions.

    Returns:
        JSON-ready dicts, as `cluedo quiz --export` writes them. Each has an `id`, a `difficulty`, the prompt as chat
        `messages`, the answers `certain` and `odds`, and a perfect reply as `solution`.
    """
    views = positions(rules, count, seed, graded=False)
    return [as_question(view, f"export-{seed}-{number}") for number, view in enumerate(views)]


def positions(rules: Rules | None, count: int, seed: int, graded: bool) -> Iterator[View]:
    """Each is from a game of its own, so that they are independent. They aim at the difficulties in turn."""
    rules, seed = checked_rules(rules), checks.seed(seed)
    for number in range(checks.whole(count, "the number of questions", 1, MAX_QUESTIONS)):
        rng = np.random.default_rng(derive_seed(seed, f"{'quiz' if graded else 'export'} {number}"))
        yield _find_position(rules, number % len(DIFFICULTIES), rng, graded)


def _is_graded(view: View) -> bool:
    """Small variants repeat their positions whatever the seed, so a prompt's digest assigns it to one use for good."""
    return digest(_prompt(view)) < "8"


def _hardest(levels: dict[str, str]) -> int:
    return max(map(DIFFICULTIES.index, levels.values()), default=0)


def _find_position(rules: Rules, wanted: int, rng: np.random.Generator, graded: bool) -> View:
    """A position whose hardest certain card has the wanted difficulty, or else the nearest that a few games hold."""
    nearest, least_gap, refusal = None, np.inf, None
    for games in range(_MOST_GAMES):
        if nearest is not None and games >= _GAMES_SEARCHED:
            break
        try:
            views = _play(rules, rng)
            usable = (views[index] for index in rng.permutation(len(views)) if _is_graded(views[index]) == graded)
            for view in islice(usable, _POSITIONS_SEARCHED):
                levels = difficulties(view)
                gap = abs(_hardest(levels) - wanted) if levels else len(DIFFICULTIES)
                if gap == 0:
                    return view
                if gap < least_gap:
                    nearest, least_gap = view, gap
        except CluedoError as error:  # a game whose beliefs are past their limit has no exact answer
            refusal = error
    if nearest is None:
        raise refusal or CluedoError("these games end before anybody learns of a card; raise max_turns or add cards")
    return nearest


def _play(rules: Rules, rng: np.random.Generator) -> list[View]:
    """One seat's view after each turn of a game in which a suggestion, an accusation or a bonus card gave a clue."""
    game, observer = Game(rules, int(rng.integers(checks.MAX_SEED))), int(rng.integers(rules.players))
    agents: list[Any] = [make_agent(_PLAYERS[rng.integers(len(_PLAYERS))]) for _ in range(rules.players)]
    for seat, agent in enumerate(agents):
        agent.reset(seat, rng)
    views, has_news = [], False
    while (seat_to_move := game.to_move) is not None:
        turn, action = game.turn, agents[seat_to_move].act(game.view(seat_to_move))
        game.apply(action)
        has_news |= rules.action_table[action].kind in ("suggest", "accuse", "ask", "name")
        if has_news and game.turn > turn and game.winner is None:
            views.append(game.view(observer))
            has_news = False
    return views


def as_question(view: View, name: str) -> Question:
    """Every field has one type in all questions, as the tools that load JSON Lines into tables need."""
    levels = difficulties(view)
    given: dict[str, Holder] = {**dict.fromkeys(view.hand, view.seat), **dict.fromkeys(view.face_up, "face_up")}
    edition = view.rules.card_set
    return {
        "format": FORMAT,
        "protocol": prompts.PROTOCOL,
        "id": name,
        "difficulty": DIFFICULTIES[_hardest(levels)],
        "messages": _prompt(view),
        "cards": {
            kind: [[card, *(name for owner, name in edition.other_names if owner == card)] for card in cards]
            for kind, cards in zip(("suspects", "weapons", "rooms"), edition.kinds, strict=True)
        },
        "seat": view.seat,
        "places": _places(view),
        "given": [{"card": card, "place": prompts.holder_name(holder)} for card, holder in given.items()],
        "certain": [
            {"card": card, "place": prompts.holder_name(holder), "difficulty": levels[card]}
            for card, holder in certain_cards(view).items()
        ],
        "odds": envelope_odds(view),
        "solution": count_deals(view),
    }


def _places(view: View) -> list[str]:
    holders: list[int | str] = [seat for seat in range(view.rules.players) if seat != view.seat]
    holders += ["envelope", "face_down"] if view.rules.row_length else ["envelope"]
    return list(map(prompts.holder_name, holders))


def _prompt(view: View) -> Messages:
    places = ", ".join(f'"{place}"' for place in _places(view))
    return prompts.as_messages(
        {
            "Rules": rulebook.evidence_rules(view.rules),
            "Cards": rulebook.cards_text(view.rules),
            "The deal": prompts.deal_lines(view),
            "History": prompts.history_lines(view, movement=False),
            "Your task": [
                "Take all deals that fit what you know as equally likely. Conclude nothing from which cards a seat "
                "chose to name or to show.",
                '1. Under "certain", give every card whose place you can be sure of, whether you saw it or deduce it. '
                f"Leave out your own hand{' and the face-up cards' * bool(view.face_up)}. The places are {places}.",
                '2. Under "odds", give each card\'s chance of being in the envelope, from 0 to 1. The chances of the '
                "suspects add up to 1, and so do those of the weapons and of the rooms. "
                "A card that you leave out has 0.",
                f"You may reason first. {HOW_TO_ANSWER}",
            ],
        }
    )
