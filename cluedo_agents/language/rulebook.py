"""A variant's rules in words. Each sentence appears only where the variant has that rule."""

from cluedo_env import Rules
from cluedo_env.variant.deck import EFFECTS

EFFECT_TEXTS = {
    "roll_again": "roll and move again",
    "go_anywhere": "move to any room and suggest",
    "ask_opponent": "ask a rival, who shows you a card of their own choice",
    "name_card": "name a card: a seat that holds it shows it to all, or all learn that no seat does",
    "send_pawn": "send another pawn to a room",
}


def count_of(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def cards_text(rules: Rules) -> list[str]:
    edition = rules.card_set
    return [
        f"Suspects: {', '.join(edition.suspects)}",
        f"Weapons: {', '.join(edition.weapons)}",
        f"Rooms: {', '.join(edition.rooms)}",
    ]


def evidence_rules(rules: Rules) -> list[str]:
    """All the rules that deduction needs."""
    places = ["in the hands of the seats"]
    places += ["in a face-down row"] * bool(rules.row_length)
    places += ["face up for all to see"] * (len(rules.cards) - 3 > sum(rules.hand_sizes()) + rules.row_length)
    who, then = ("Every one", "goes on") if rules.answers == "all" else ("The first", "stops")
    lines = [
        "There is one copy of each card. One suspect, one weapon and one room are hidden in the envelope. "
        f"The other cards lie {', or '.join(places)}. Cards never change places.",
        f"There are {rules.players} seats, which play in the order of their numbers; "
        f"Seat 0 follows Seat {rules.players - 1}. A seat sees only its own hand.",
        "A suggestion names a suspect, a weapon and a room, which may be the suggester's own cards. The other seats "
        f"are asked in order. {who} that holds any of the three must show one of them, of its own choice, to the "
        f"suggester alone, and then the asking {then}. Everybody sees who had none and who showed a card.",
    ]
    if rules.row_length:
        lines.append(
            "If the rival has none of the three, the suggester looks in secret at one face-down card, at a position "
            "that it has not looked at before, while there is one. Both seats see which position."
        )
    lines.append(
        "An accusation names a suspect, a weapon and a room aloud. If all three are in the envelope, the accuser wins. "
        "If not, the accuser is out: it takes no more turns but still shows cards, and nobody learns what was wrong."
    )
    if rules.bonus_deck:
        deck = zip(EFFECT_TEXTS.values(), rules.bonus_deck.counts, strict=True)
        effects = "; ".join(f"{effect} ({count_of(count, 'card')})" for effect, count in deck if count)
        lines.append(f"Stopping on a bonus square draws a bonus card, once in a turn at most. They are: {effects}.")
    return lines


def turn_rules(rules: Rules) -> list[str]:
    """What a player needs besides: how a turn goes, and how the game ends."""
    if rules.floor_plan:
        lines = _board_rules(rules)
    elif rules.board == "speed-clue":
        lines = ["There is no board. On your turn you make a suggestion, and then you either accuse or pass."]
    else:
        lines = ["There is no board. On your turn you make either a suggestion or an accusation, never both."]
    last = "wins at once" if rules.last_player_wins else "must still accuse rightly to win"
    return [
        *lines,
        f"The last seat that is not out {last}. "
        f"After {count_of(rules.max_turns, 'turn')}, counted over all seats, the game ends with no winner.",
    ]


def _board_rules(rules: Rules) -> list[str]:
    board = rules.floor_plan
    assert board is not None
    lines = [
        "Each suspect also has a pawn on a board of rooms and corridor squares, and each seat moves one pawn. A pawn "
        "says nothing about where that suspect's card is. A square is written as row,column.",
        "On your turn you roll two dice and walk that many steps. A room needs no exact roll, and entering it ends "
        "the move. Pawns never block each other. You cannot end a move in the room where it began.",
        "When you enter a room you must suggest, and the room of your suggestion is that room. "
        + ("The pawn of the suspect that you name is brought there." if rules.summon else "It moves no pawn."),
    ]
    if rules.summon or (rules.bonus_deck and rules.bonus_deck.counts[EFFECTS.index("send_pawn")]):
        lines[-1] += (
            " If a rival has moved your pawn since your last turn, you may stay and suggest in place of rolling."
        )
    if board.connections:
        pairs = "; ".join(f"{board.rooms[one]} and {board.rooms[other]}" for one, other, _ in board.connections)
        lines.append(f"In place of rolling, you may move directly between these rooms: {pairs}.")
    if board.accuse_anywhere:
        return [*lines, "You may accuse wherever you are, before you move or at the end of your turn."]
    return [
        *lines,
        "You can accuse only in the centre of the board, which is entered like a room. Whoever moves into the centre "
        "must accuse at once, so go there only when you are ready.",
    ]
