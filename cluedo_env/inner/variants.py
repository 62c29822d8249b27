"""For those who read or describe a variant: its cards, board, limits, encodings and records."""

from cluedo_env.beliefs.given import Counts, Evidence, exact_if_possible
from cluedo_env.encodings.encoding import MAX_EVENTS, Encoding
from cluedo_env.game.record import MAX_BYTES as MAX_RECORD_BYTES
from cluedo_env.game.record import read as read_record
from cluedo_env.variant.actions import ACTION_KINDS, MAX_ACTIONS, SPACES, Action
from cluedo_env.variant.board import BOARDS
from cluedo_env.variant.cards import (
    ENVELOPE,
    FACE_DOWN,
    HOLDERS,
    KINDS,
    MAX_CARDS,
    MAX_OF_KIND,
    MAX_ROW,
    MAX_SEATS,
    MAX_TRIPLES,
    MIN_SEATS,
    NOBODY,
)
from cluedo_env.variant.edition import KIND_NAMES, Edition
from cluedo_env.variant.editions import EDITIONS, load_edition
from cluedo_env.variant.names import LANGUAGES, common_names, display_name, spelling
from cluedo_env.variant.notation import action_number
from cluedo_env.variant.presets import PRESETS
from cluedo_env.variant.rules import RULE_KEYWORDS, checked_rules

__all__ = [
    "ACTION_KINDS",
    "BOARDS",
    "EDITIONS",
    "ENVELOPE",
    "FACE_DOWN",
    "HOLDERS",
    "KINDS",
    "KIND_NAMES",
    "LANGUAGES",
    "MAX_ACTIONS",
    "MAX_CARDS",
    "MAX_EVENTS",
    "MAX_OF_KIND",
    "MAX_RECORD_BYTES",
    "MAX_ROW",
    "MAX_SEATS",
    "MAX_TRIPLES",
    "MIN_SEATS",
    "NOBODY",
    "PRESETS",
    "RULE_KEYWORDS",
    "SPACES",
    "Action",
    "Counts",
    "Edition",
    "Encoding",
    "Evidence",
    "action_number",
    "checked_rules",
    "common_names",
    "display_name",
    "exact_if_possible",
    "load_edition",
    "read_record",
    "spelling",
]
