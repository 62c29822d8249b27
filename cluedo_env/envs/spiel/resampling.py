"""Drawing a whole history that one player cannot tell from the real one."""

import numpy as np

from cluedo_env.envs.spiel.position import Position, outcome_number
from cluedo_env.errors import CluedoError
from cluedo_env.game.game import Game

_MOST_TRIES = 1000


def resampled_history(position: Position, player: int, rng: np.random.Generator) -> list[int]:
    """The actions and chance outcomes from the root, on a deal drawn from those that fit what the player knows."""
    if position.is_dealing:
        drawn: list[int] = []
        for _ in position.drawn:
            odds = position.variant.dealing.outcomes(drawn)
            drawn.append(int(rng.choice(list(odds), p=list(odds.values()))))
        return drawn
    view = position.game.view(player)
    for _ in range(_MOST_TRIES):
        if (history := _history_of(view.sample_game(rng), position, player, rng)) is not None:
            return history
    raise CluedoError(
        f"none of {_MOST_TRIES} deals lets a rival make its accusation with compact actions; use actions='full'"
    )


def _history_of(world: Game, real: Position, player: int, rng: np.random.Generator) -> list[int] | None:
    """None if the world needs an action that the action space does not offer there.

    Only a compact accusation can do that, since it depends on the accuser's hand.
    """
    history, position = [], Position(real.variant)
    own_choices = iter([choice for seat, choice in real.choices if seat == player])

    def add(action: int) -> None:
        nonlocal position
        history.append(action)
        position = position.child(action)

    for outcome in real.variant.dealing.draws_of(world):
        add(outcome)
    steps: list[tuple[int | None, object]] = [(event.action, event.result) for event in world.history()]
    for action, result in steps + ([] if real.waiting is None else [(real.waiting, None)]):
        assert action is not None  # the referee's history hides nothing
        if real.variant.encoding.actions == "full":
            add(action)
        elif real.choices and position.player == player:
            add(next(own_choices))
        elif choices := position.choices_by_full_action(position.game.view(position.player)).get(action):
            add(int(rng.choice(choices)))
        else:
            return None
        if position.waiting is not None and result is not None:
            add(outcome_number(result))
    return history
