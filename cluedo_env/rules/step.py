"""What each action does: rules 5 to 15 and 17."""

from cluedo_env.compiler import Record, count_bits, kernel, lowest_bit
from cluedo_env.rules.chance import DICE, DRAWING, below, random_bits
from cluedo_env.rules.legal import draws_at, place_of, unpeeked
from cluedo_env.rules.state import (
    ACCUSING,
    ENDING,
    LAST_PLAYER,
    MOVING,
    OVER,
    PEEKING,
    REVEALING,
    ROLLING_AGAIN,
    SHOWING,
    SOLVED,
    START,
    SUGGESTING,
    TRUNCATED,
    UNSOLVED,
)
from cluedo_env.rules.tallies import add_clause, tally_answer, tally_question
from cluedo_env.variant.actions import DECLARE, PASS, ROLL, STAY, SUGGEST
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, NOBODY, split_triple, triple_in
from cluedo_env.variant.compiled import ALL_ANSWER, EFFECT_COUNT

BY_CHANCE = -1
"""In place of a given dice total or bonus effect: let the game's own streams decide."""
NO_RESULT = -1


@kernel
def left_of(table: Record, seat: int) -> int:
    """Return the next seat round the table."""
    return seat + 1 if seat + 1 < table.players else 0


@kernel
def begin_turn(table: Record, seat: int) -> None:
    """Give the turn to a seat."""
    table.active = table.to_move = seat
    table.phase = START
    table.has_drawn = 0
    table.turn_began = place_of(table, seat)


@kernel
def _end_game(table: Record, outcome: int) -> None:
    table.phase = OVER
    table.outcome = outcome
    table.to_move = NOBODY


@kernel
def _end_turn(variant: Record, table: Record) -> None:
    """End the game if it is decided or at its turn limit. Otherwise pass the turn to the next seat still in."""
    table.summoned &= ~(1 << table.active)
    table.roll = 0
    table.turn += 1
    still_in = ((1 << table.players) - 1) & ~table.out
    if table.winner != NOBODY:
        _end_game(table, SOLVED)
    elif variant.last_player_wins and count_bits(still_in) == 1:
        table.winner = lowest_bit(still_in)
        _end_game(table, LAST_PLAYER)
    elif not still_in:
        _end_game(table, UNSOLVED)
    elif table.turn >= variant.max_turns:
        _end_game(table, TRUNCATED)
    else:
        seat = left_of(table, table.active)
        while (table.out >> seat) & 1:
            seat = left_of(table, seat)
        begin_turn(table, seat)


@kernel
def _wind_up(variant: Record, table: Record) -> None:
    """End the turn, after a last chance to accuse where the variant gives one."""
    table.question = 0
    if variant.accuse_last:
        table.phase = ENDING
        table.to_move = table.active
    else:
        _end_turn(variant, table)


@kernel
def _roll(state: Record, total: int) -> int:
    """Roll two dice, or take the given total, and return it (rule 5)."""
    table = state.table
    if total == BY_CHANCE:
        dice = below(random_bits(state.key, DICE + table.active, state.rolls[table.active]), 36)
        total = dice // 6 + dice % 6 + 2
    state.rolls[table.active] += 1
    table.roll = total
    table.phase = MOVING
    return total


@kernel
def _draw_bonus(variant: Record, state: Record, effect: int) -> int:
    """Draw a bonus card, or take one with the given effect, and return the effect (rule 15)."""
    # Drawing at random from what is left is the same as drawing from the top of a shuffled deck.
    table = state.table
    left = 0
    for each in range(EFFECT_COUNT):
        left += table.deck[each]
    if effect == BY_CHANCE:
        position = below(random_bits(state.key, DRAWING, state.draws), left)
        while position >= 0:
            effect += 1
            position -= table.deck[effect]
    state.draws += 1
    table.deck[effect] -= 1
    if left == 1:  # that was the last card, so the discards become the deck
        for each in range(EFFECT_COUNT):
            table.deck[each] = variant.deck[each]
    table.has_drawn = 1
    table.phase = ROLLING_AGAIN + effect
    return effect


@kernel
def _move(variant: Record, state: Record, place: int, effect: int) -> int:
    """Move the active pawn, and go on to what its new place calls for. Returns a bonus effect or NO_RESULT."""
    table = state.table
    table.pawn[table.character[table.active]] = place
    table.roll = 0
    if place < variant.centre:  # the rooms are numbered before the centre
        table.phase = SUGGESTING
    elif place == variant.centre:
        table.phase = ACCUSING
    elif draws_at(variant, table, place):
        return _draw_bonus(variant, state, effect)
    else:
        _wind_up(variant, table)
    return NO_RESULT


@kernel
def seat_of(table: Record, pawn: int) -> int:
    """Return the seat that plays a pawn, or NOBODY."""
    for seat in range(table.players):
        if table.character[seat] == pawn:
            return seat
    return NOBODY


@kernel
def _summon(table: Record, pawn: int, room: int) -> None:
    """Bring a pawn to a room. If that moves it, its player may stay there and suggest (rules 8 and 10)."""
    seat = seat_of(table, pawn)
    if seat != NOBODY and table.pawn[pawn] != room:
        table.summoned |= 1 << seat
    table.pawn[pawn] = room


@kernel
def suggested_triple(variant: Record, action: int, place: int) -> int:
    """Return the triple that a suggestion names. On a board, its room is the place where it is made (rule 9)."""
    if variant.has_board:
        return (action - SUGGEST) * variant.cards.rooms + place
    return action - SUGGEST


@kernel
def _ask_on(state: Record, last_asked: int, triple: int) -> int:
    """Put the open question to each seat on the left, until one can answer (rule 11). Returns that seat, or NOBODY."""
    table = state.table
    table.revision += 1
    seat = left_of(table, last_asked)
    while seat != table.active and not state.deal.cards[seat] & table.question:
        table.lacks[seat] |= table.question
        seat = left_of(table, seat)
    if seat == table.active:
        return NOBODY
    add_clause(table, seat, triple)
    tally_answer(table, seat)
    table.phase = SHOWING
    table.to_move = seat
    return seat


@kernel
def _suggest(variant: Record, state: Record, action: int) -> int:
    """Make a suggestion and ask the rivals (rules 9 to 11). Returns the first seat that can answer, or NOBODY."""
    table = state.table
    asker = int(table.active)
    room = place_of(table, asker)
    triple = suggested_triple(variant, action, room)
    table.question = variant.cards.triple_cards[triple]
    if variant.has_board:
        suspect, weapon, _ = split_triple(table.question)
        if variant.summon:
            _summon(table, suspect, room)
        table.weapon[weapon - variant.cards.first_weapon] = room
    answerer = _ask_on(state, asker, triple)
    tally_question(table, answerer != NOBODY)
    if answerer == NOBODY and unpeeked(table, asker):
        table.phase = PEEKING
    elif answerer == NOBODY:
        _wind_up(variant, table)
    return answerer


@kernel
def _show(variant: Record, state: Record, card: int) -> int:
    """Show a card to the active seat alone (rule 11), and return that seat."""
    table = state.table
    asker = int(table.active)
    shower = int(table.to_move)
    state.own[shower].shown[asker] |= 1 << card
    state.own[asker].seen[shower] |= 1 << card
    state.own[asker].revision += 1
    next_answerer = NOBODY
    if variant.answers == ALL_ANSWER and table.phase == SHOWING:  # a bonus card asks one rival only
        next_answerer = _ask_on(state, shower, triple_in(variant.cards, table.question))
    if next_answerer == NOBODY:
        _wind_up(variant, table)
    return asker


@kernel
def _peek(variant: Record, state: Record, position: int) -> None:
    """Let the active seat look at one face-down card (rule 17)."""
    table = state.table
    own = state.own[table.active]
    card = state.deal.row[position]
    table.peeked[table.active] |= 1 << position
    own.row[position] = card
    own.seen[FACE_DOWN] |= 1 << card
    own.revision += 1
    _wind_up(variant, table)


@kernel
def _name(variant: Record, state: Record, card: int) -> int:
    """Carry out the bonus card that names a card: its holder shows it to all. Returns that seat, or NOBODY."""
    table = state.table
    holder = NOBODY
    for seat in range(table.players):
        if (state.deal.cards[seat] >> card) & 1:
            holder = seat
            table.has[seat] |= 1 << card
        else:
            table.lacks[seat] |= 1 << card
    table.revision += 1
    _wind_up(variant, table)
    return holder


@kernel
def _accuse(variant: Record, state: Record, triple: int) -> int:
    """Check an accusation against the envelope (rule 13). Returns 1 if it is right, and 0 if not."""
    table = state.table
    cards = variant.cards.triple_cards[triple]
    right = cards == state.deal.cards[ENVELOPE]
    table.accused[table.active] = cards
    table.revision += 1
    if right:
        table.winner = table.active
        table.has[ENVELOPE] = cards
    else:
        table.out |= 1 << table.active
    _end_turn(variant, table)
    return int(right)


@kernel
def apply_action(variant: Record, state: Record, action: int, chance: int) -> int:
    """Carry out a legal action, with a given dice total or bonus effect or BY_CHANCE.

    Returns what everybody sees come of it: the total, the effect, the room stayed in, who answers first, who is shown
    the card, who holds the named card, whether the accusation is right, or NO_RESULT.
    """
    table = state.table
    first = variant.first_action
    table.steps += 1
    if action >= first.move:
        return _move(variant, state, action - first.move, chance)
    if action == ROLL:
        return _roll(state, chance)
    if action == STAY:
        table.phase = SUGGESTING
        return place_of(table, table.active)
    if action == PASS:
        _end_turn(variant, table)
    elif action == DECLARE:
        table.phase = ACCUSING
    # Each kind of action has the numbers up to where the next kind begins.
    elif action < first.show:
        return _suggest(variant, state, action)
    elif action < first.peek:
        return _show(variant, state, action - first.show)
    elif action < first.ask:
        _peek(variant, state, action - first.peek)
    elif action < first.name:  # ask a rival to show any card
        table.phase = REVEALING
        table.to_move = seat_of(table, action - first.ask)
    elif action < first.send:
        return _name(variant, state, action - first.name)
    elif action < first.accuse:  # send a pawn to a room
        pawn, room = divmod(action - first.send, variant.cards.rooms)
        _summon(table, pawn, room)
        _wind_up(variant, table)
    else:
        return _accuse(variant, state, action - first.accuse)
    return NO_RESULT
