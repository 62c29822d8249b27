"""The error for a line that the grammar cannot read. It names the word, and never advises a change of meaning."""

from collections.abc import Collection
from itertools import islice, takewhile

from cluedo_agents.solver.card_names import built_in
from cluedo_agents.solver.case import unknown_player
from cluedo_agents.solver.lexicon import FACT_VERBS, VERBS, Word, fold, is_slip, keywords
from cluedo_agents.solver.vocabulary import Phrase, Vocabulary
from cluedo_env import CluedoError
from cluedo_env.errors import brief
from cluedo_env.variant.cards import KINDS

_EXAMPLE = "write it like 'Red suggests Green, Dagger, Bedroom; Blue shows Dagger'"
_REMARK = "write only what is certain, like 'Blue has Green', 'Blue has Green or Rope' or 'Blue lacks Green'"
_IN_LISTS = {Word.CARD, Word.FILLER, Word.AND, Word.OR, Word.SLASH}
_NAMES = {Word.PLAYER, Word.WHOSE, Word.CARD, Word.NUMBER}


def _strange_words(line: str, rest: list[Phrase]) -> list[Phrase]:
    """The next word, and the unknown ones that follow it with no punctuation between: `Guest House`."""
    following = zip(rest[1:], rest, strict=False)
    joined = takewhile(
        lambda pair: (
            not pair[0].meanings and pair[0].text[0].isalnum() and line[pair[1].end : pair[0].start] in (" ", ". ")
        ),
        following,
    )
    return [rest[0], *(phrase for phrase, _ in joined)]


def _unknown_name(
    vocabulary: Vocabulary, line: str, rest: list[Phrase], expected: Collection[Word]
) -> Exception | None:
    words, cards = _strange_words(line, rest), vocabulary.cards
    text, after = line[words[0].start : words[-1].end], rest[len(words) : len(words) + 1]
    before_verb = after and after[0].meanings.keys() & {*VERBS, Word.NOT}
    if Word.PLAYER in expected and Word.SUGGESTS not in expected and before_verb:
        return unknown_player(text, vocabulary.players)
    if Word.CARD in expected and not rest[0].meanings:
        # A slip in one word of a card's name, as in `Lead Pip`, `Dining Rom` or `Leda Pipe`.
        names = [text, *(line[words[0].start : phrase.end] for phrase in rest[:3])]
        return next((cards.unknown(name) for name in names if cards.slip_for(name) or built_in().find(name)), None)
    return None


def _card_is_due(line: str, before: list[Phrase], stuck: Phrase) -> bool:
    """Whether a strange word stands where only a card would: among a suggestion's three, or as an item of a list."""
    listed = list(takewhile(lambda phrase: phrase.meanings.keys() & _IN_LISTS, reversed(before)))
    verb = before[-len(listed) - 1].meanings.keys() if len(listed) < len(before) else None
    if verb is not None and verb & {Word.SUGGESTS, Word.ACCUSES}:
        return sum(Word.CARD in phrase.meanings for phrase in listed) < KINDS
    is_item = not listed or Word.CARD not in listed[0].meanings or "," in line[listed[0].end : stuck.start]
    return is_item and (verb is None or bool(verb & {*FACT_VERBS, Word.OWNS, Word.PEEKS}))


def explain(vocabulary: Vocabulary, line: str, place: int, expected: Collection[Word]) -> Exception:
    """`place` is how far the line could be read, and `expected` is what could have come next."""
    rest = list(islice(vocabulary.phrases(line, place), 8))
    before = [phrase for phrase in vocabulary.phrases(line) if phrase.end <= place]
    after = f" after {brief(before[-1].text)}" if before else ""
    if not rest:
        if Word.SHOWS in expected and before and Word.PLAYER in before[-1].meanings:
            return CluedoError(f"the line stops{after}; say what that player did, as with 'shows' or 'passes'")
        return CluedoError(f"the line stops too soon{after}; {_EXAMPLE}")
    stuck = rest[0]
    if not stuck.text[0].isalnum():
        return CluedoError(f"cannot read the sign {brief(stuck.text)}{after}; {_REMARK}")
    if stuck.meanings.keys() <= _NAMES and (error := _unknown_name(vocabulary, line, rest, expected)):
        return error
    if stuck.meanings:
        return CluedoError(f"cannot read {brief(stuck.text)}{after or ' at the start of a line'}; {_EXAMPLE}")
    verbs = [word for word, parts in keywords().items() if VERBS.intersection(parts, expected) and len(word) > 4]
    near = [verb for verb in verbs if is_slip(fold(stuck.text), verb)]
    if len({keywords()[verb][0] for verb in near}) == 1:
        return CluedoError(f"unknown word {brief(stuck.text)}{after}: did you mean {near[-1]!r}?")
    words = _strange_words(line, rest)
    text = line[stuck.start : words[-1].end]
    if Word.CARD in expected and (before or Word.PLAYER not in expected) and _card_is_due(line, before, stuck):
        return vocabulary.cards.unknown(text)
    if any(phrase.meanings.keys() & {*FACT_VERBS, Word.OWNS} for phrase in before + rest):
        return CluedoError(f"cannot read {brief(text)}{after}; {_REMARK}")
    return CluedoError(
        f"cannot read {brief(text)}{after}: it is no player, card or word of a log; check the spelling, "
        "or if it is a remark that changes nothing, put '# ' before it at the end of a line"
    )
