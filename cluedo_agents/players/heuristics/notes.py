"""The sums that a deducer makes for one decision. They live in the scratch, and nothing is kept between decisions."""

import numpy as np

from cluedo_env.beliefs.scratch import SCRATCH
from cluedo_env.compiler import as_record
from cluedo_env.variant.cards import HOLDERS, MAX_CARDS, MAX_OF_KIND, MAX_SEATS, MAX_TRIPLES

_BY_RIVAL = (MAX_SEATS - 1, MAX_CARDS)  # in the order in which they are asked

NOTES = np.dtype(
    [
        ("marginals", "f8", (HOLDERS, MAX_CARDS)),
        ("leaning", "f8", MAX_CARDS),  # the chance read for the envelope, over the exact one
        ("held", "f8", _BY_RIVAL),  # the chance that the rival holds the card
        ("later", "f8", _BY_RIVAL),  # that neither it nor an earlier one does
        ("if_other", "f8", _BY_RIVAL),  # the gain about the card if the rival shows another
        ("if_shown", "f8", MAX_CARDS),
        ("if_unanswered", "f8", MAX_CARDS),
        ("unanswered_yet", "f8", MAX_CARDS),  # the chance that the asking has come this far
        ("alone", "f8", MAX_CARDS),  # the gain of asking about the card by itself
        ("gain", "f8", MAX_CARDS),  # and with two given cards
        ("bonus", "f8", MAX_CARDS),  # what naming the card is worth besides
        ("room_worth", "f8", MAX_OF_KIND),
        ("suspicion", "f8", MAX_SEATS),  # the chance that the seat is a bluffer
        ("liking", "f8", MAX_CARDS),  # a stranger's chance of naming the card
        ("question_worth", "f8", MAX_TRIPLES),  # by suggestion
    ]
)
assert NOTES.itemsize <= SCRATCH["notes"].itemsize

as_notes = as_record(NOTES)
"""For kernels: `as_notes(infostate.scratch.notes)`."""
