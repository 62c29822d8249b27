"""What was read from a file and what was skipped, in words, so that its writer can check it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cluedo_agents.solver.case import ANSWERS, Case, Fact
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN

_SKIPPED_LISTED = 10


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def summary(case: Case, whole: bool = False) -> Iterator[str]:
    kinds = ", ".join(_counted(count, kind) for kind, count in Counter(case.events).items())
    yield f"Read {_counted(len(case.events), 'event')}{f': {kinds}' * bool(kinds)}."
    shape = ", ".join(map(_counted, case.edition.shape, ("suspect", "weapon", "room")))
    how = ", the first edition with all the cards that are named" * (len(case.card_names.editions) > 1)
    yield f"Cards: {case.edition.name} ({shape}){how}."
    sizes = [" or ".join(map(str, sorted(set(each)))) for each in zip(*case.sizes, strict=True)]
    hands = [f"{name}{' (me)' * (seat == case.me)} {sizes[seat]}" for seat, name in enumerate(case.players)]
    yield f"Hands, in the order of play: {', '.join(hands)}. Face up: {len(case.face_up)}. Face down: {case.face_down}."
    yield f"Answers: {ANSWERS[case.answers]}."
    listed = case.skipped if whole else case.skipped[:_SKIPPED_LISTED]
    yield from (f"Skipped {where}: {what}." for where, what in listed)
    if unlisted := len(case.skipped) - len(listed):
        yield f"Skipped {unlisted:,} more, which --explain lists."


def _sentence(case: Case, fact: Fact, names: Sequence[str]) -> str:
    piles = {ENVELOPE: "the envelope", FACE_DOWN: "the face-down row"}
    holder, cards = piles.get(fact.holder) or case.players[fact.holder], [names[card] for card in fact.cards]
    if fact.kind != "clause":
        return f"{holder} {fact.kind} {', '.join(cards)}"
    return (
        f"{holder} is not {' with '.join(cards)}" if fact.holder == ENVELOPE else f"{holder} has {' or '.join(cards)}"
    )


def explanation(case: Case, names: Sequence[str]) -> Iterator[str]:
    """What each entry was taken to mean. `names` are the cards'."""
    for entry in case.entries:
        options = ["; ".join(_sentence(case, fact, names) for fact in facts if fact.cards) for facts in entry.options]
        yield f"{entry.where}: {'; OR ELSE '.join(options) or 'nothing follows'}."
