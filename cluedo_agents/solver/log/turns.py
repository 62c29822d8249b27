"""From clauses to a case's events. A suggestion or an accusation stays open until all that follows from it is read."""

from dataclasses import dataclass, field

from cluedo_agents.solver.case import Case, Replies
from cluedo_agents.solver.lexicon import Word
from cluedo_agents.solver.log.matching import HEADINGS, Clause, Who
from cluedo_env import CluedoError
from cluedo_env.errors import brief
from cluedo_env.files import blaming
from cluedo_env.variant.cards import ENVELOPE

_ME = (Word.ME, Word.MY, Word.I_OWN, Word.TO_ME)
_NOBODY = (Word.NOBODY, Word.NOBODY_OWNS, Word.UNANSWERED)
_THE_REST = (Word.NOBODY_ELSE, Word.THE_REST)


@dataclass
class _Open:
    where: str
    clause: Clause
    by: int
    replies: Replies = field(default_factory=Replies)
    nobody_showed: bool = False
    right: bool | None = None
    finished: bool = False  # it was answered on its own line, so a later `Blue passes` may mean a turn


class Turns:
    def __init__(self, case: Case) -> None:
        self.case = case
        self._open: _Open | None = None
        self._holders: list[int] = []  # of the last fact, for `Blue has Green but not Rope`
        self._names_are_headings = False  # whether the log has begun a turn with a line such as `1. Blue`

    def add_line(self, where: str, clauses: list[Clause]) -> None:
        if clauses[0].verb in HEADINGS:
            with blaming(where):
                self._check_heading(clauses[0])
            self._names_are_headings |= clauses[0].verb == "name"
            self.close()
            return
        for clause in clauses:
            if clause.verb not in ("shows", "passes", "right", "wrong"):
                self.close()
            with blaming(where):
                self._add(where, clause)
        if (event := self._open) and event.where == where:
            event.finished = bool(event.replies.showed or event.replies.rest_passed or event.replies.somebody_showed)

    def _check_heading(self, heading: Clause) -> None:
        """Under a suggestion, a name alone could be an answer, unless the log already heads its turns that way."""
        event = self._open
        if heading.verb == "turn of" or self._names_are_headings:
            return
        if event is None or event.clause.verb != "suggests":
            return
        replies = event.replies
        is_answered = event.finished or replies.rest_passed or (replies.showed and self.case.answers == "first")
        seat = self._seat(heading.who[0])
        if not is_answered and seat not in (event.by, *replies.passed, *dict(replies.showed)):
            name = self.case.players[seat]
            raise CluedoError(
                f"{brief(name)} alone can answer the suggestion on {event.where}, or begin a turn; "
                f"write '{name} shows', '{name} passes' or 'Turn: {name}'"
            )

    def close(self) -> None:
        event, self._open = self._open, None
        if event is None:
            return
        with blaming(event.where):
            cards = self._cards(event.clause)
            if event.clause.verb == "suggests":
                self.case.suggestion(event.where, event.by, cards, event.replies)
            elif event.right is None:
                raise CluedoError("an accusation must end with 'wrong' or 'right'; add which it was")
            else:
                self.case.accusation(event.where, cards, event.right)

    def _cards(self, clause: Clause) -> list[int]:
        return [self.case.edition.cards.index(card) for card in clause.cards]

    def _seat(self, who: Who) -> int:
        if isinstance(who, int):
            return who
        if who in (Word.ENVELOPE, Word.IN_ENVELOPE):
            return ENVELOPE
        if who not in _ME:
            raise CluedoError("'the others' or 'everybody' is unclear here; name the players")
        if self.case.me is None:
            raise CluedoError("the line speaks of 'I' or 'me'; add a 'me:' line that says which player that is")
        return self.case.me

    def _add(self, where: str, clause: Clause) -> None:
        if clause.verb in ("suggests", "accuses"):
            self._open = _Open(where, clause, self._seat(clause.who[0]))
        elif clause.verb in ("shows", "passes"):
            self._add_reply(where, clause)
        elif clause.verb in ("right", "wrong"):
            self._add_verdict(clause)
        elif clause.verb == "peeks":
            self.case.peek(where, self._cards(clause))
        elif clause.verb == "moves":
            self.case.move()
        elif clause.verb == "has one of":
            self.case.has_one_of(where, self._seat(clause.who[0]), self._cards(clause))
        else:
            if clause.who and clause.who[0] in _NOBODY:
                self._holders = list(range(len(self.case.players)))
            elif clause.who:
                self._holders = list(map(self._seat, clause.who))
            self.case.holding(where, "has" if clause.verb == "has" else "lacks", self._holders, self._cards(clause))

    def _add_verdict(self, clause: Clause) -> None:
        event, right = self._open, clause.verb == "right"
        if event is None or event.clause.verb != "accuses":
            raise CluedoError(
                f"{brief(clause.said)} follows no accusation; "
                "write an accusation like 'Blue accuses Green, Dagger, Bedroom; wrong'"
            )
        if clause.who and self._seat(clause.who[0]) != event.by:
            raise CluedoError(f"it is {self.case.players[event.by]} who accused, on {event.where}; check the names")
        if event.right not in (None, right):
            raise CluedoError("the accusation is said to be both right and wrong; check which it was")
        event.right = right

    def _add_reply(self, where: str, clause: Clause) -> None:
        event, who = self._open, clause.who[0]
        if event is None or event.clause.verb != "suggests" or event.finished:
            raise CluedoError(
                f"'{clause.verb}' (or a word for it) follows no open suggestion; put an answer on its suggestion's "
                "line, or write what was learned like 'Blue has Green' or 'Blue lacks Green'"
            )
        replies = event.replies
        if clause.verb == "passes" and who in (*_NOBODY, *_THE_REST, Word.EVERYBODY):
            replies.rest_passed = True
            event.nobody_showed |= who not in _THE_REST
        elif clause.verb == "passes":
            replies.passed += map(self._seat, clause.who)
        else:
            self._add_show(event, clause)
        if event.nobody_showed and replies.showed:
            name = self.case.players[replies.showed[0][0]]
            raise CluedoError(f"{name} shows a card, and yet nobody does; check which it was")

    def _add_show(self, event: _Open, clause: Clause) -> None:
        case, who = self.case, clause.who[0]
        if clause.to not in (None, Word.THE_ASKER) and self._seat(clause.to) != event.by:
            raise CluedoError(
                f"the card is shown to {case.players[self._seat(clause.to)]}, "
                f"but it is {case.players[event.by]} who asked; check the names"
            )
        if doubtful := [card for card in clause.doubtful if card in event.clause.cards]:
            raise CluedoError(
                f"{doubtful[0]} can be the card that is shown or another player who shows one; "
                "put a card in brackets after its player, or 'and' between two players"
            )
        if clause.cards and (len(clause.who) > 1 or who in (Word.EVERYBODY, Word.SOMEBODY)):
            raise CluedoError(f"it is unclear who shows {clause.cards[0]}; name that one player before the card")
        if who == Word.SOMEBODY:
            event.replies.somebody_showed = True
        else:
            seats = case.rivals(event.by) if who == Word.EVERYBODY else list(map(self._seat, clause.who))
            event.replies.showed += [(seat, self._shown_card(event, clause, seat)) for seat in seats]

    def _shown_card(self, event: _Open, clause: Clause, shower: int) -> int | None:
        case = self.case
        if len(clause.cards) > 1:
            raise CluedoError("a player shows only one card for a suggestion; check which it was")
        if not clause.cards:
            return None
        card, named = clause.cards[0], clause.cards[0] in event.clause.cards
        if clause.namesake == event.by and clause.to is None:  # `White shows Green`, where Green asked
            if not named:
                return None
            if case.me not in (event.by, shower):
                asker = case.players[event.by]
                raise CluedoError(
                    f"{asker!r} can be the card that is shown or the player who sees one; "
                    f"write 'shows {asker} a card', or if you saw that it was {card}, 'shows the card {card}'"
                )
        if not named:
            raise CluedoError(f"{card} cannot have been shown, as it was not named; check the cards")
        return case.edition.cards.index(card)
