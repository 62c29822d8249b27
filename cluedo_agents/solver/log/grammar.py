"""The grammar of an event's line, which is one or more clauses: `Red suggests ...; Blue passes; Gold shows`.

Punctuation between words is skipped, except where a rule looks at the `text`. Of several forms, the first that fits
is taken. Parts that are used often have a name, which spares pyparsing from spelling them out each time.
"""

from pyparsing import Empty, FollowedBy, MatchFirst, Opt, ParserElement

from cluedo_agents.solver.lexicon import VERBS
from cluedo_agents.solver.lexicon import Word as W
from cluedo_agents.solver.log.matching import Clause, Next, clause, implied_me, parse, refused, text
from cluedo_agents.solver.vocabulary import Vocabulary

END = Next()
THEN = Next(W.AND, W.THEN, W.SLASH)[...]

# Who does something.
NAME = Next(W.PLAYER, W.ME, field="who")
PLAYER = (NAME | implied_me()).set_name("player")
SEVERAL = (NAME + (~text(r"[\s,&+]*[;.:)|]") + Opt(Next(W.AND)) + NAME)[1, 5]).set_name("several")
PLAYERS = (SEVERAL | PLAYER | Next(W.EVERYBODY, W.THE_REST, field="who")).set_name("players")
OWN_TURN = Next(W.WHOSE, W.MY, field="who") + Next(W.TURN)
ACTOR = (PLAYER | OWN_TURN).set_name("actor")
OWNER = Next(W.OWNER, W.I_OWN, W.IN_ENVELOPE, field="who")

# Players are often called after cards. A name with a verb after it begins the next clause, and is no card.
VERB = ~text(r"[,;]\s") + Next(*VERBS, W.NOT, W.YES, W.UNANSWERED)
ATTACHED = FollowedBy(text(r" +\w"))  # no punctuation comes first
NEXT_CLAUSE = (
    NAME + VERB
    | OWNER + Next(W.NOT, W.OWNS)
    | ~ATTACHED + (NAME + Next(W.TICK, W.CROSS) | Next(W.CARD) + ATTACHED + Next(W.SHOWN_BY))
    | text(r"\s*[;.]") + SEVERAL + VERB
).set_name("next clause")
UNCLEAR = refused(
    FollowedBy(Next(W.CARD)) + SEVERAL + VERB,
    "{} can be a card or a player here; put a semicolon before the next player's part of the line",
)
NOT_SUBJECTS = (~NEXT_CLAUSE + (~NAME | ~UNCLEAR + ~(SEVERAL + VERB))).set_name("not subjects")
# With no punctuation before it, it is the object of the verb: `Blue shows Green, White passes`.
OBJECT = (ATTACHED + ~NEXT_CLAUSE | NOT_SUBJECTS).set_name("object")

FILLERS = (Next(W.FILLER) + Opt(Next(W.SLASH)))[1, ...]  # `with the`, `w/`
CARD = (Next(W.CARD, field="card") | FILLERS + Next(W.CARD, field="card")).set_name("card")
FIRST_CARD, LATER_CARD = OBJECT + CARD, NOT_SUBJECTS + CARD


def cards(*joiners: W) -> ParserElement:
    return (FIRST_CARD + (Next(*joiners)[...] + LATER_CARD)[...]).set_name("cards")


# Suggestions and accusations take three cards whoever they are called after, but for `Rope, Study; Green shows`.
SECOND = Next(W.AND, W.SLASH)[...] + CARD
THIRD = ~(Next(W.PLAYER) + ATTACHED + Next(*VERBS)) + SECOND
THREE = (CARD + Opt(SECOND + Opt(THIRD + Opt(Next(W.QUERY))))).set_name("three cards")
ROLL = Next(W.ROLLS) + Opt(Next(W.FILLER)) + Next(W.NUMBER)
MOVE = (Opt(ROLL + THEN) + Next(W.MOVES) + CARD | ROLL).set_name("move")
SUGGESTS = clause("suggests", ACTOR + Opt(MOVE + THEN | FollowedBy(FILLERS) + CARD) + Next(W.SUGGESTS) + THREE)
ACCUSES = clause("accuses", ACTOR + Next(W.ACCUSES) + THREE)


def verdict(name: str, word: W, sign: W) -> ParserElement:
    accuses_so = Next(word) + Next(W.ACCUSES) | Next(W.ACCUSES) + Next(word)  # `wrongly accuses`
    before = clause("accuses", PLAYER + accuses_so + THREE) + clause(name, Empty())
    return before | clause(name, Opt(PLAYER) + Opt(Next(W.IS)) + Next(word, field="said"), Next(sign, field="said"))


# Answers.
ASKER = Next(W.ME, W.PLAYER, W.THE_ASKER, field="to")
TO_ASKER = Next(W.TO) + ASKER | Next(W.RECEIVER, W.TO_ME, field="to")
THE_WORD_CARD = text(r"(?i) card\b")
UNSEEN = Next(W.UNSEEN)[1, ...]
WHAT = (
    Opt(Next(W.FILLER)) + Next(W.A_CARD) + Opt(FIRST_CARD | UNSEEN)
    | OBJECT + (Next(W.CARD, field="bare card") | CARD) + Opt(THE_WORD_CARD)
    | UNSEEN
).set_name("what")
SHOWN = Opt(Next(W.IT)) + Opt(
    TO_ASKER + Opt(WHAT)
    | FollowedBy(FILLERS | CARD + THE_WORD_CARD) + WHAT + Opt(TO_ASKER)
    | OBJECT + ASKER + WHAT
    | WHAT + Opt(TO_ASKER)
    | OBJECT + ASKER
)
SOMEBODY = Next(W.SOMEBODY, field="who")
ANYTHING = (
    Opt(Next(W.IT)) + Opt(OBJECT + Next(W.ME, W.THE_ASKER) | TO_ASKER) + Opt(Next(W.NOTHING, W.A_CARD)) + Opt(TO_ASKER)
)
ABLE = Next(W.CAN) + Opt(Next(W.SHOWS)) | Next(W.SHOWS, W.HAS, W.OWNS)
CANNOT = (
    Next(W.PASSES, W.UNANSWERED, W.CROSS)
    | Next(W.NOT) + Opt(ABLE + ANYTHING | Next(W.NOTHING))
    | Next(W.HAS_NOT) + ANYTHING
    | Next(W.SHOWS) + ~Next(W.I_DO) + ~text(r"\s*[,;.|]") + Next(W.NOT)  # `answers: no`
    | Opt(Next(W.SHOWS, W.HAS) + Opt(Next(W.ME, W.TO_ME))) + Next(W.NOTHING)
)
# Players who are listed after their verb: `shown by Ben, Cy and Di`. The list ends where a name begins a clause.
COMMA = text(r"[\s)]*[,&+](?![\s,]*[;.|])")
UNCLEAR_LIST = refused(
    FollowedBy(NAME + text(",")) + SEVERAL + VERB,
    "{} can belong to the list before it or to the one after it; put a semicolon between the two",
)
NOT_ANSWERING = ~(NAME + ~text(r"\s*[;.|]") + CANNOT)
NEXT_LISTED = (
    ATTACHED + Next(W.AND) + ~NEXT_CLAUSE + NAME + FollowedBy(text(","))
    | Next(W.AND) + ~UNCLEAR_LIST + NOT_SUBJECTS + NAME
    | COMMA + ~UNCLEAR_LIST + NOT_SUBJECTS + NOT_ANSWERING + Next(W.PLAYER, W.ME, field="listed")
).set_name("next listed")
BY_WHOM = (NAME + NEXT_LISTED[...] | SOMEBODY | Next(W.EVERYBODY, field="who")).set_name("by whom")
THEIR_CARD = Opt(FollowedBy(text(r" +\(?\w|:")) + WHAT)
SHOWN_BY = Next(W.SHOWN_BY) | Next(W.SHOWS) + text(":")
SHOWS = (
    clause(
        "shows",
        (PLAYERS | SOMEBODY)
        + (Next(W.SHOWS, W.YES, W.TICK) + SHOWN + Opt(Next(W.TICK)) | Next(W.HAS) + Next(W.A_CARD)),
        OWNER + Next(W.OWNS) + Next(W.A_CARD),
        CARD + Next(W.SHOWN_BY) + BY_WHOM + THEIR_CARD,
    )
    # Each may have a card of their own: `shown by Ben (Rope), Cy (Hall)`.
    | clause("shows", SHOWN_BY + BY_WHOM + THEIR_CARD) + clause("shows", NEXT_LISTED + THEIR_CARD)[...]
)
PASSES = clause(
    "passes",
    PLAYERS + CANNOT,
    (OWNER | Next(W.NOBODY_OWNS, field="who")) + Next(W.NOT) + Opt(Next(W.OWNS)) + Opt(Next(W.NOTHING)),
    Next(W.NOBODY, W.NOBODY_ELSE, field="who") + Opt(ABLE + ANYTHING),
    Next(W.UNANSWERED, field="who"),
    SHOWN_BY + Next(W.NOBODY, field="who"),
    (Next(W.PASSED_BY) | Next(W.PASSES) + text(":")) + ~SOMEBODY + BY_WHOM,
)
ANSWER = PASSES | SHOWS

# What was learned in some other way.
HOLDER = PLAYER | Next(W.ENVELOPE, field="who")
HAS = (HOLDER + Next(W.HAS) | OWNER + Next(W.OWNS)).set_name("has")
LISTED = cards(W.AND, W.OR, W.SLASH)
# `Lacks one of` and `lacks either` are left out, as they can mean that only one card is lacking.
ANY_OF = Opt(Next(W.ANY_OF)) + LISTED
HAS_NONE = (
    (Next(W.NOT) + Next(W.HAS) | Next(W.HAS_NOT) | Next(W.HAS) + Next(W.NOT) + Opt(Next(W.HAS))) + ANY_OF
    | (Next(W.LACKS) | Next(W.HAS) + Next(W.NONE_OF)) + LISTED
).set_name("has none")
LACKS = clause(
    "lacks",
    (PLAYERS | HOLDER) + HAS_NONE,
    (OWNER | Next(W.NOBODY_OWNS, field="who")) + Next(W.NOT) + Next(W.OWNS) + LISTED,
    Next(W.NOBODY, field="who") + Next(W.HAS) + ANY_OF,
)
# `A and B or C` has two readings, and fits neither form.
HAS_ONE_OF = clause(
    "has one of",
    HAS + (Next(W.ONE_OF, W.ANY_OF) + LISTED | FIRST_CARD + LATER_CARD[...] + (Next(W.OR) + LATER_CARD)[1, ...]),
)
SLASHES = refused(
    HAS.suppress() + cards(W.AND) + Next(W.SLASH) + LATER_CARD,
    "'/' after {} can mean 'or' or 'and'; write the one that is meant",
)
BUT_NOT = clause("lacks", Opt(Next(W.AND, W.THEN)) + (HAS_NONE | Next(W.NOT) + LISTED))
STRUCK_OUT = refused(
    HAS.suppress() + cards(W.AND) + (Next(W.CROSS) | text(r" ?\(?[-\u2013—]\)?$")),
    "a dash or a cross such as '✗' after {} can deny it; write either 'has' or 'lacks', with no sign",
)
HAS_ALL = clause("has", HAS + cards(W.AND) + Opt(Next(W.TICK))) + Opt(BUT_NOT)
PEEKS = clause("peeks", Opt(PLAYER) + Next(W.PEEKS) + Opt(Next(W.A_CARD)) + Opt(cards(W.AND, W.SLASH)))

CLAUSE = MatchFirst(
    [
        SUGGESTS,
        LACKS,
        FollowedBy(HAS) + (HAS_ONE_OF | SLASHES | STRUCK_OUT | HAS_ALL),
        ANSWER,
        ACCUSES,
        verdict("wrong", W.WRONG, W.CROSS),
        verdict("right", W.RIGHT, W.TICK),
        PEEKS,
        clause("moves", PLAYER + MOVE),
    ]
).set_name("clause")
CLAUSES = CLAUSE + (~END + THEN + CLAUSE)[...] + END
# `Red: Green, Dagger, Bedroom` could be a hand, so it needs an answer after it.
WITHOUT_VERB = clause("suggests", ACTOR + CARD + SECOND + THIRD) + THEN + FollowedBy(ANSWER)
SENTENCE = (CLAUSES | WITHOUT_VERB + CLAUSES).set_name("sentence")
NUMBER = Opt(Next(W.HASH)) + Next(W.NUMBER) | text(r"(?i)\s*\d+(st|nd|rd|th)\b")
LABEL = Next(W.TURN) + NUMBER | NUMBER + Opt(Next(W.TURN)) | text(r"(?i)\s*[tr]\d+\b")
HEADING = LABEL + (Next(W.TURN) + NUMBER)[...] + END
NUMBERED_TURN = Next(W.TURN) + NUMBER | NUMBER + Next(W.TURN)
PLAYERS_HEADING = (
    clause("turn of", LABEL[0, 3] + OWN_TURN + Opt(NUMBER) + END)
    | clause("turn of", NUMBERED_TURN[1, 2] + NAME + END, Next(W.TURN) + NAME + END, NAME + NUMBERED_TURN + END)
    | clause("name", LABEL[1, 3] + NAME + END)
)
EVENT = (SENTENCE | OWN_TURN.suppress() + SENTENCE).set_name("event")
LINE = Opt(Next(W.BULLET)) + (HEADING | LABEL[1, 3] + EVENT | LABEL + EVENT | EVENT | PLAYERS_HEADING)
CARD_LIST = CARD + (Next(W.AND, W.SLASH)[...] + CARD)[...] + END


def read_clauses(line: str, vocabulary: Vocabulary) -> list[Clause]:
    """A heading such as `Round 2` has no clause, and one that names a player has one."""
    return list(parse(LINE, line, vocabulary))


def read_cards(line: str, vocabulary: Vocabulary) -> list[str]:
    return [part.value for part in parse(CARD_LIST, line, vocabulary)]
