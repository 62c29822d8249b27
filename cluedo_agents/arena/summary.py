"""The sentences that a report's page and the terminal share."""

from typing import Any

from cluedo_agents.arena.ratings import FAR_APART
from cluedo_agents.pages import counted
from cluedo_env.render.story import listed

Results = dict[str, Any]
_LONGEST_VERDICT_NAMES = 60  # characters


def verdict(results: Results) -> str:
    """Name the best entrant, but only if the games show one."""
    if results["best"]:
        return f"Best: {results['best']}"
    level = [results["agents"][0]["name"], *results["level_with_first"]]
    if len(level) > 2 or sum(map(len, level)) > _LONGEST_VERDICT_NAMES:
        return f"Too close to call between {len(level)} entrants"
    return f"Too close to call between {listed(level)}"


def rules_in_words(results: Results) -> str:
    """Describe the variant that was played."""
    rules = results["rules"]
    if isinstance(rules["board"], dict):
        board = f"on {rules['board']['name']}"
    elif rules["board"] == "none":
        board = "without a board"
    else:
        board = f"without a board ({rules['board']})"
    parts = [f"{rules['players']} players {board}"]
    if "edition" in rules:
        kinds = [counted(len(rules["edition"][f"{kind}s"]), kind) for kind in ("suspect", "weapon", "room")]
        parts.append(f"with {listed(kinds)}")
    if rules["bonus_cards"]:
        parts.append("with bonus cards")
    # A house rule has a key only where it differs from the usual game.
    house_rules = {
        "leftovers": "leftover cards dealt",
        "answers": "everybody answers",
        "summon": "suggestions move no pawns",
        "last_player_wins": "the last player left wins",
    }
    parts += [words for key, words in house_rules.items() if key in rules]
    if "face_down" in rules and rules["players"] == 2:
        parts.append(f"{counted(rules['face_down'], 'card')} face down")
    parts.append(f"at most {counted(rules['max_turns'], 'turn')}")
    return ", ".join(parts)


def condition_in_words(condition: dict[str, Any]) -> str:
    """Describe the rivals and the help of a study's condition, which is the `condition` of its results."""
    rivals = [
        version if version.startswith(name) else f"{name} ({version})"
        for name, version in dict.fromkeys(zip(condition["rivals"], condition["rival_versions"], strict=True))
    ]
    against = f"against {listed(rivals)}"
    if not condition["help_recorded"]:
        return f"{against}; the strongest clue sheet used was {condition['sheet']} (the help offered is not recorded)"
    hints = f"hints from {condition['adviser']}" if condition["adviser"] else "no hints"
    return f"{against}, with the {condition['sheet']} clue sheet and {hints}"


def draws_in_words(results: Results) -> str:
    """Say how many games nobody won, and why."""
    if not results["draws"]:
        return "No game was drawn."
    causes = {
        "unsolved": "{} unsolved",
        "truncated": "{} stopped at the turn limit",
        "stand_in_wins": "{} won by a stand-in after an agent's forfeit",
        "abandoned": "{} left early by a participant who was already out",
    }
    parts = [words.format(f"{results[key]:,}") for key, words in causes.items() if results.get(key)]
    sentences = f"In {counted(results['draws'], 'game')} no entrant won: {listed(parts)}. Such a game is a draw"
    if results.get("abandoned"):
        return (
            f"{sentences}, but a loss for a seat that forfeited or was out when the game was left. "
            "The agents might have won the games that were left early, so their win rates may be too low."
        )
    if results["forfeits"]:
        return f"{sentences}, but a loss for a seat that forfeited."
    return f"{sentences}."


def notes_on(results: Results) -> list[str]:
    """What a reader must know to read the ranking correctly."""
    notes = []
    if results.get("abandoned") or results.get("stand_in_wins"):
        notes.append(draws_in_words(results))
    if results.get("unfinished"):
        notes.append(
            f"The figures leave out {counted(results['unfinished'], 'unfinished game')}. If all such games were "
            f"lost, people's win rate would be {results['win_rate_if_unfinished_lost']:.3f}."
        )
    if names := results.get("without_a_result"):
        notes.append(f"Not counted as participants, since they have not won, lost or drawn a game: {listed(names)}.")
    if far := [each["name"] for each in results["agents"] if each["name"] not in results["rating_anchors"]]:
        notes.append(
            f"A rating of 0 is the mean of the agents other than {listed(far)}. "
            f"A gap of over {FAR_APART} points can be measured only roughly, and would blur every rating."
        )
    for each in results["agents"]:
        if each["win_rate"] == each["draw_rate"] == 0:
            notes.append(f"With no win or draw, the true rating of {each['name']} could be far below its interval.")
    return notes
