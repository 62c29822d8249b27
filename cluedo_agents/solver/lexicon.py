"""The words of a log, in English and Finnish. Letter case, accents and apostrophes do not matter."""

import unicodedata
from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import zip_longest


def fold(text: str) -> str:
    """A word or phrase in the form that it is compared in."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    return " ".join("".join(each for each in letters if each != "'" and not unicodedata.combining(each)).split())


class Word(Enum):
    """The parts of speech, each with its phrases. A phrase can be several parts."""

    PLAYER = "<the players' names>"
    OWNER = "<Benillä>"
    RECEIVER = "<Benille>"
    WHOSE = "<Benin>"
    CARD = "<the cards' names>"
    NUMBER = "<digits>"

    ME = "i, me, myself, minä, mä, itse"
    MY = "my, minun, mun, oma"
    NOBODY = "nobody, no one, noone, none, ei kukaan, kukaan ei, kukaan"
    NOBODY_OWNS = "kenelläkään, kellään"
    NOBODY_ELSE = "nobody else, no one else, noone else, kukaan muu ei, ei kukaan muu, muut eivät, muut ei"
    EVERYBODY = "everybody, everyone, all, both, all players, kaikki, molemmat"
    THE_REST = "everybody else, everyone else, others, the others, all others, rest, the rest, muut, kaikki muut"
    SOMEBODY = "somebody, someone, joku"
    ENVELOPE = "envelope, the envelope"
    IN_ENVELOPE = "kuoressa, kirjekuoressa"
    I_OWN = "minulla, mulla, itselläni"
    TO_ME = "minulle, mulle"
    THE_ASKER = "him, her, them, hänelle"

    SUGGESTS = """suggest, suggests, suggested, suggestion, ask, asks, asked, ask for, asks for, asked for, ask about,
        asks about, asked about, guess, guesses, guessed, propose, proposes, proposed, suspects, suspected,
        thinks, ehdottaa, ehdotti, ehdotan, ehdotin, ehdotus, epäilee, epäili, epäilen, epäilin, epäily,
        kysyy, kysyi, kysyn, kysyin, arvaa, arvasi, arvaan, arvasin, veikkaa, veikkasi, veikkaan, veikkasin"""
    ACCUSES = """accuse, accuses, accused, accusation, makes an accusation, made an accusation,
        syyttää, syytti, syytän, syytin, syytös"""
    SHOWS = """show, shows, showed, disprove, disproves, disproved, refute, refutes, refuted, reveal, reveals, revealed,
        answer, answers, answered, respond, responds, responded, help, helps, helped,
        näyttää, näyttävät, näytti, näyttivät, näytän, näytin, näytä, näyttänyt, näyttäneet,
        kumoaa, kumosi, kumoan, kumosin, kumoa, kumonnut, kumota,
        vastaa, vastasi, vastaan, vastasin, vastannut, vastata"""
    SHOWN_BY = "shown by, showed by, disproved by, refuted by, answered by, revealed by"
    PASSES = "pass, passes, passed, passaa, passaavat, passasi, passasivat, passaan, passasin, passi, pas, ohi"
    PASSED_BY = "passed by"
    UNANSWERED = """no answer, no answers, no show, no response, no card shown, no cards shown, nothing shown,
        none shown, unanswered, unrefuted, not answered, not disproved, not refuted, ei vastausta"""
    HAS = "has, have, had, holds, hold, held, has got, have got"
    OWNS = "on, oli, ole, ollut"  # only after an OWNER: "Ben on Green" says which pawn Ben is
    LACKS = "lack, lacks, lacked"
    HAS_NOT = "hasn't, haven't, hadn't, hasn't got, haven't got"
    PEEKS = """peek, peeks, peeked, peek at, peeks at, peeked at, look at, looks at, looked at,
        kurkkaa, kurkkasi, kurkkaan, kurkkasin, kurkistaa, kurkisti, kurkistan, kurkistin,
        katsoo, katsoi, katson, katsoin"""
    ROLLS = "roll, rolls, rolled, heittää, heitti, heitän, heitin"
    MOVES = """move to, moves to, moved to, go to, goes to, went to, enter, enters, entered, stay in, stays in,
        stayed in, siirtyy, siirtyi, siirryn, siirryin, menee, meni, menen, menin"""
    I_DO = """ehdotan, ehdotin, epäilen, epäilin, kysyn, kysyin, arvaan, arvasin, veikkaan, veikkasin, syytän, syytin,
        näytän, näytin, kumoan, kumosin, vastaan, vastasin, passaan, passasin, kurkkaan, kurkkasin, kurkistan,
        kurkistin, katson, katsoin, heitän, heitin, siirryn, siirryin, menen, menin, en"""  # these need no subject

    NOT = """no, not, nope, don't, doesn't, didn't, do not, does not, did not, can't, cannot, can not, couldn't,
        could not, ei, en, eivät, eikä"""
    CAN = "can, could, does, did, voi, voinut, pysty, pystynyt"
    YES = "yes, kyllä, joo"
    NONE_OF = "none of, neither, neither of"
    ANY_OF = "any of, either of, either"
    ONE_OF = "one of, at least one of, joko, jokin näistä"
    NOTHING = """nothing, none, no card, no cards, none of them, none of these, anything, any, any of them,
        any of these, mitään, yhtään, korttia"""
    A_CARD = """a card, one card, the card, card, something, one, one of them, one of these, an unknown card,
        unknown card, a hidden card, kortin, kortti, yhden kortin, yhden, jotain, jotakin, jonkin kortin"""
    UNSEEN = "?, unknown, unseen, hidden"
    IT = "it, that, the suggestion, sen, sitä, ehdotuksen"
    WRONG = """wrong, wrongly, incorrect, incorrectly, false, fails, failed, loses, lost, out, eliminated,
        väärin, väärä, väärässä, putoaa, putosi, häviää, hävisi"""
    RIGHT = "right, rightly, correct, correctly, wins, win, won, oikein, oikea, oikeassa, voittaa, voitti, voitin"
    IS = "is, was, am, it is, it's, it was, on, oli, olin"

    TO = "to"
    AND = "and, ja, sekä"
    OR = "or, nor, tai, eikä"
    THEN = "then, but, so, sitten, mutta"
    FILLER = """the, a, an, with, w, in, at, on, by, inside, aboard, near, under, behind, using, that,
        it was, it is, it's, did it"""
    TURN = "turn, round, vuoro, kierros"

    SLASH = "/, \\"
    QUERY = "?"
    HASH = "#"
    BULLET = "*, -"
    TICK = "✓, ✔, ✅, ☑"
    CROSS = "✗, ✘, ❌, ✕, ✖, \u00d7, ☒"


FACT_VERBS = frozenset({Word.HAS, Word.HAS_NOT, Word.LACKS})
VERBS = FACT_VERBS | {Word.SUGGESTS, Word.ACCUSES, Word.SHOWS, Word.PASSES, Word.PEEKS, Word.ROLLS, Word.MOVES}


def phrases(listed: str) -> list[str]:
    return [fold(phrase) for phrase in listed.split(",")]


@cache
def keywords() -> dict[str, tuple[Word, ...]]:
    found: dict[str, tuple[Word, ...]] = {}
    for part in Word:
        for phrase in phrases(part.value):
            found[phrase] = (*found.get(phrase, ()), part)
    return found


# Finnish names change as they take an ending: köysi, köydellä, köyttä; Matti, Matilla; Ben, Benillä.
CARD_ENDINGS = ("n", "a", "ta", "lla", "ssa", "an", "on", "in", "seen")
# Each is how the stem ends before an ending, and how the plain name ends.
_STEM_CHANGES = """: i: e:i de:si t:si ee:e et:e ime:in se:nen s:nen s:tsi ka:kka ko:kko ku:kku ki:kki ta:tta to:tto
    tu:ttu ti:tti pa:ppa po:ppo pu:ppu pi:ppi du:tu di:ti
    la:lka lla:lta nna:nta nga:nka ngi:nki hte:hde htee:hde y:ky kse:s"""


def finnish_bases(word: str, endings: tuple[str, ...]) -> Iterator[str]:
    """The names that a folded word could be an inflection of."""
    for stem in (word.removesuffix(ending).rstrip(":") for ending in endings if word.endswith(ending)):
        for changed, plain in (change.split(":") for change in _STEM_CHANGES.split()):
            if stem.endswith(changed) and (base := stem.removesuffix(changed) + plain):
                yield base


def is_slip(typed: str, meant: str) -> bool:
    """Whether one letter is wrong, missing or extra, or two are swapped. A looser match may be another word."""
    if min(len(typed), len(meant)) < 3 or typed == meant:
        return False
    same = next(index for index, (one, other) in enumerate(zip_longest(typed, meant)) if one != other)
    one, other = typed[same:], meant[same:]
    return other in (one[1:], one[1::-1] + one[2:]) or other[1:] in (one, one[1:])
