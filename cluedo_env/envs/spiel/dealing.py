"""A game's set-up as a series of draws, for frameworks in which chance is explicit."""

from collections.abc import Sequence
from math import comb, perm, prod
from typing import NamedTuple

from cluedo_env.game.game import Game
from cluedo_env.rules.deal import Deal
from cluedo_env.variant.rules import Rules


def deal_count(rules: Rules) -> int:
    """Count the deals with a given first seat. All are equally likely."""
    count = prod(rules.card_set.shape)
    left = len(rules.cards) - len(rules.card_set.shape)
    for size in rules.hand_sizes():
        count *= comb(left, size)
        left -= size
    return count * perm(left, rules.row_length)


class Draw(NamedTuple):
    """One chance node of the set-up.

    `pile` is "envelope", "hand", "row", "pawn" or "first". `which` is the kind of card, the hand, the position or the
    seat.
    """

    pile: str
    which: int
    still_to_draw: int = 1  # for this hand, with this draw


class Dealing:
    """The order of the draws: the envelope, the hands and the face-down row; on a board, then pawns and the first seat.

    Without a board every deal is reached in exactly one way: a hand is drawn in ascending order, and draws that
    everybody knows to be forced are left out.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._has_board = rules.floor_plan is not None
        self._kinds = [[rules.cards.index(card) for card in kind] for kind in rules.card_set.kinds]
        sizes = rules.hand_sizes()
        has_face_up = len(self._kinds) + sum(sizes) + rules.row_length < len(rules.cards)
        self._last_hand_is_the_rest = not (self._has_board or has_face_up or rules.row_length)
        hands = sizes[:-1] if self._last_hand_is_the_rest else sizes
        self._sole_cards = [] if self._has_board else [kind[0] for kind in self._kinds if len(kind) == 1]
        self.draws = [Draw("envelope", n) for n, kind in enumerate(self._kinds) if kind[0] not in self._sole_cards]
        self.draws += [Draw("hand", hand, left) for hand, size in enumerate(hands) for left in range(size, 0, -1)]
        self.draws += [Draw("row", position) for position in range(rules.row_length)]
        self._card_draws = len(self.draws)
        if self._has_board:
            self.draws += [*(Draw("pawn", seat) for seat in range(rules.players)), Draw("first", 0)]

    def _undealt(self, drawn: Sequence[int]) -> list[int]:
        dealt = {*self._sole_cards, *drawn[: self._card_draws]}
        return [card for card in range(len(self._rules.cards)) if card not in dealt]

    def outcomes(self, drawn: Sequence[int]) -> dict[int, float]:
        """Return the probability of each outcome of the next draw."""
        draw = self.draws[len(drawn)]
        if draw.pile == "envelope":
            options = self._kinds[draw.which]
        elif draw.pile == "pawn":
            options = [pawn for pawn in self._kinds[0] if pawn not in drawn[self._card_draws :]]
        elif draw.pile == "first":
            options = list(range(self._rules.players))
        elif draw.pile == "hand" and not self._has_board:
            return self._lowest_card_chances(drawn, draw)
        else:
            options = self._undealt(drawn)
        return dict.fromkeys(options, 1 / len(options))

    def _lowest_card_chances(self, drawn: Sequence[int], draw: Draw) -> dict[int, float]:
        """Return each card's probability of being the lowest in the rest of a hand."""
        floor = drawn[-1] if drawn and self.draws[len(drawn) - 1][:2] == (draw.pile, draw.which) else -1
        cards = [card for card in self._undealt(drawn) if card > floor]
        size = draw.still_to_draw
        ways = {card: comb(len(cards) - 1 - rank, size - 1) for rank, card in enumerate(cards)}
        return {card: count / comb(len(cards), size) for card, count in ways.items() if count}

    def describe(self, done: int, outcome: int) -> str:
        """Return the text of an outcome, after `done` earlier draws."""
        pile = self.draws[done].pile
        if pile == "first":
            return f"seat {outcome} starts"
        return f"{'pawn' if pile == 'pawn' else 'deal'} {self._rules.cards[outcome]}"

    def _seats_in_dealing_order(self, first: int) -> list[int]:
        # The first seat is drawn last, and yet the longer hands, which are drawn first, go from it on.
        players = self._rules.players
        start = first if len(set(self._rules.hand_sizes())) > 1 else 0
        return [(start + offset) % players for offset in range(players)]

    def game_from(self, drawn: Sequence[int]) -> Game:
        """Set up the game that a complete series of draws describes."""
        rules = self._rules
        first = drawn[-1] if self._has_board else 0

        def pile(name: str, which: int | None = None) -> list[str]:
            pairs = zip(self.draws, drawn, strict=True)
            return [rules.cards[card] for draw, card in pairs if draw.pile == name and which in (None, draw.which)]

        hands = {seat: pile("hand", hand) for hand, seat in enumerate(self._seats_in_dealing_order(first))}
        rest = [rules.cards[card] for card in self._undealt(drawn)]
        if self._last_hand_is_the_rest:
            hands[rules.players - 1] = rest
            rest = []
        envelope = [rules.cards[card] for card in self._sole_cards] + pile("envelope")
        deal = Deal(envelope, [hands[seat] for seat in range(rules.players)], rest, pile("row"))
        return Game(rules, 0, deal=deal, characters=pile("pawn") or None, first=first)

    def draws_of(self, game: Game) -> list[int]:
        """Return a series of draws that sets this game up."""
        deal = game.deal
        number = self._rules.cards.index
        hands = [sorted(map(number, deal.hands[seat])) for seat in self._seats_in_dealing_order(game.first)]
        piles = {
            "envelope": sorted(map(number, deal.envelope)),
            "row": [number(card) for card in deal.face_down],
            "pawn": [number(pawn) for pawn in game.characters],
            "first": [game.first],
        }
        return [
            hands[draw.which][-draw.still_to_draw] if draw.pile == "hand" else piles[draw.pile][draw.which]
            for draw in self.draws
        ]
