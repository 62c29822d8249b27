"""A game's set-up as a series of uniform draws, for frameworks in which chance is explicit."""

from collections.abc import Sequence
from itertools import islice

from cluedo_env.game.game import Game
from cluedo_env.rules.deal import Deal
from cluedo_env.variant.rules import Rules


def _card_draws(rules: Rules) -> int:
    return 3 + sum(rules.hand_sizes()) + rules.row_length


def draws_needed(rules: Rules) -> int:
    """The envelope, the hands and the face-down row card by card; each seat's pawn; the first seat."""
    return _card_draws(rules) + rules.players + 1


def next_options(rules: Rules, drawn: Sequence[int]) -> list[int]:
    done, cards = len(drawn), _card_draws(rules)
    if done < 3:
        return list(range(*rules.card_set.array["kind_start"][0, done : done + 2]))
    if done < cards:
        return [card for card in range(len(rules.cards)) if card not in drawn]
    if done < cards + rules.players:
        return [pawn for pawn in range(len(rules.card_set.suspects)) if pawn not in drawn[cards:]]
    return list(range(rules.players))


def describe_draw(rules: Rules, done: int, outcome: int) -> str:
    if done == draws_needed(rules) - 1:
        return f"seat {outcome} starts"
    return f"{'deal' if done < _card_draws(rules) else 'pawn'} {rules.cards[outcome]}"


def game_from(rules: Rules, drawn: Sequence[int]) -> Game:
    hand, row = rules.hand_sizes()[0], rules.row_length
    names = (rules.cards[card] for card in drawn)
    envelope = list(islice(names, 3))
    hands = [list(islice(names, hand)) for _ in range(rules.players)]
    face_up = [name for card, name in enumerate(rules.cards) if card not in drawn[: _card_draws(rules)]]
    deal = Deal(envelope, hands, face_up, list(islice(names, row)))
    return Game(rules, 0, deal=deal, characters=list(islice(names, rules.players)), first=drawn[-1])


def draws_of(game: Game) -> list[int]:
    deal = game.deal
    names = [*deal.envelope, *(card for hand in deal.hands for card in hand), *deal.face_down, *game.characters]
    return [*map(game.rules.cards.index, names), game.first]
