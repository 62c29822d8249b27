"""Setting a game up: pawns, the envelope, the deal and who starts (rules 1 to 4 and 16)."""

from cluedo_env.compiler import Record, clear, copy_record, kernel
from cluedo_env.rules.chance import DEALING, SEATING, below, pick, random_bits
from cluedo_env.rules.step import begin_turn
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, HOLDERS, KINDS, MAX_ROW, MAX_SEATS, MIN_SEATS, NOBODY
from cluedo_env.variant.compiled import EFFECT_COUNT


@kernel
def _shuffle_and_deal(cards: Record, deal: Record, table: Record, key: int) -> None:
    """Draw the envelope, and then each hand and the face-down row. The cards left over lie face up."""
    clear(deal)
    for kind in range(KINDS):
        deal.cards[ENVELOPE] |= 1 << pick(random_bits(key, DEALING, kind), cards.kind_mask[kind])
    pack = cards.all & ~deal.cards[ENVELOPE]
    drawn = KINDS
    for holder in range(ENVELOPE):
        for position in range(table.size[holder]):
            card = pick(random_bits(key, DEALING, drawn), pack)
            drawn += 1
            pack &= ~(1 << card)
            deal.cards[holder] |= 1 << card
            if holder == FACE_DOWN:
                deal.row[position] = card


@kernel
def _seat_players(variant: Record, table: Record, script: Record, key: int) -> None:
    """Choose each seat's pawn and the seat that begins, unless the script fixes them."""
    if variant.has_board:
        free = (1 << variant.cards.suspects) - 1
        for seat in range(table.players):
            drawn = pick(random_bits(key, SEATING, seat), free)
            free &= ~(1 << drawn)
            table.character[seat] = script.character[seat] if script.fixes_characters else drawn
    if script.fixes_first:
        table.first = script.first
    else:
        table.first = below(random_bits(key, SEATING, MAX_SEATS), table.players)


@kernel
def begin_game(variant: Record, state: Record, script: Record) -> None:
    """Begin the next game of the state's seed, for the number of players that it has."""
    table = state.table
    seed = state.seed
    episode = state.episode
    players = state.table.players
    clear(state)
    state.seed = seed
    state.episode = episode + 1
    state.key = random_bits(seed, 0, episode)
    table.players = players
    table.winner = NOBODY
    table.revision = 1
    _seat_players(variant, table, script, state.key)

    # Deal the cards.
    table.size[ENVELOPE] = KINDS
    table.size[FACE_DOWN] = variant.face_down if players == MIN_SEATS else 0
    for order in range(players):
        table.size[(table.first + order) % players] = variant.hand_size[players, order]
    if script.fixes_deal:
        copy_record(state.deal, script.deal)
    else:
        _shuffle_and_deal(variant.cards, state.deal, table, state.key)
    table.face_up = variant.cards.all
    for holder in range(HOLDERS):
        table.face_up &= ~state.deal.cards[holder]
    for seat in range(players):
        own = state.own[seat]
        own.seat = seat
        own.hand = state.deal.cards[seat]
        for position in range(MAX_ROW):
            own.row[position] = NOBODY

    # Put out the pieces and the bonus deck.
    for suspect in range(variant.cards.suspects):
        table.pawn[suspect] = variant.starts[suspect]
    for weapon in range(variant.cards.weapons):
        table.weapon[weapon] = variant.centre
    for effect in range(EFFECT_COUNT):
        table.deck[effect] = variant.deck[effect]
    begin_turn(table, table.first)
