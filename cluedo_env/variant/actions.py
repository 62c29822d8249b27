"""Action numbers. Each constant is the first of its kind, and only the moves depend on the board."""

from cluedo_env.variant.cards import CARDS, MAX_PLACES, ROOMS, ROW_LENGTH, SUSPECTS, TRIPLES, WEAPONS

ROLL, STAY, PASS, DECLARE, SUGGEST = range(5)
SHOW = SUGGEST + SUSPECTS * WEAPONS
PEEK = SHOW + CARDS
ASK = PEEK + ROW_LENGTH
NAME = ASK + SUSPECTS
SEND = NAME + CARDS
ACCUSE = SEND + SUSPECTS * ROOMS
MOVE = ACCUSE + TRIPLES
MAX_ACTIONS = MOVE + MAX_PLACES
