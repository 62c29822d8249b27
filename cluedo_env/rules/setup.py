"""Rules 1 to 4 and 16: pawns, the envelope, the deal and who starts."""

from cluedo_env.compiler import Record, clear, copy_record, kernel
from cluedo_env.rules.chance import DEALING, SEATING, below, noise, pick
from cluedo_env.rules.step import begin_turn
from cluedo_env.variant.cards import (
    ALL_CARDS,
    CARDS,
    CENTRE,
    ENVELOPE,
    FACE_DOWN,
    HOLDERS,
    KIND_MASKS,
    MAX_SEATS,
    MIN_SEATS,
    NOBODY,
    ROW_LENGTH,
    SUSPECTS,
)
from cluedo_env.variant.setting import EFFECT_COUNT


@kernel
def row_length(players: int) -> int:
    return ROW_LENGTH if players == MIN_SEATS else 0


@kernel
def hand_size(players: int, face_down: int) -> int:
    return (CARDS - 3 - face_down) // players


@kernel
def _shuffle_and_deal(deal: Record, table: Record, key: int) -> None:
    clear(deal)
    pack = ALL_CARDS
    for kind in range(3):
        deal.cards[ENVELOPE] |= 1 << pick(noise(key, DEALING, kind), KIND_MASKS[kind])
    pack &= ~deal.cards[ENVELOPE]
    drawn = 3
    for holder in range(ENVELOPE):
        for position in range(table.size[holder]):
            card = pick(noise(key, DEALING, drawn), pack)
            drawn += 1
            pack &= ~(1 << card)
            deal.cards[holder] |= 1 << card
            if holder == FACE_DOWN:
                deal.row[position] = card


@kernel
def _seat_players(table: Record, script: Record, key: int) -> None:
    free = (1 << SUSPECTS) - 1
    for seat in range(table.players):
        drawn = pick(noise(key, SEATING, seat), free)
        free &= ~(1 << drawn)
        table.character[seat] = script.character[seat] if script.fixes_characters else drawn
    table.first = script.first if script.fixes_first else below(noise(key, SEATING, MAX_SEATS), table.players)


@kernel
def begin_game(setting: Record, state: Record, script: Record) -> None:
    """Begin the next game of the state's seed, for the number of players that it has."""
    table = state.table
    seed = state.seed
    episode = state.episode
    players = state.table.players
    clear(state)
    state.seed, state.episode, state.key = seed, episode + 1, noise(seed, 0, episode)
    table.players = players
    table.winner = NOBODY
    table.revision = 1
    table.size[ENVELOPE] = 3
    table.size[FACE_DOWN] = row_length(players)
    for seat in range(players):
        table.size[seat] = hand_size(players, row_length(players))
    if script.fixes_deal:
        copy_record(state.deal, script.deal)
    else:
        _shuffle_and_deal(state.deal, table, state.key)
    table.face_up = ALL_CARDS
    for holder in range(HOLDERS):
        table.face_up &= ~state.deal.cards[holder]
    for seat in range(players):
        own = state.own[seat]
        own.seat = seat
        own.hand = state.deal.cards[seat]
        for position in range(ROW_LENGTH):
            own.row[position] = NOBODY
    for piece in range(SUSPECTS):
        table.pawn[piece] = setting.starts[piece]
        table.weapon[piece] = CENTRE
    for effect in range(EFFECT_COUNT):
        table.deck[effect] = setting.deck[effect]
    _seat_players(table, script, state.key)
    begin_turn(table, table.first)
