"""The decisions that cost each player most.

A quick search shortlists the decisions that look costly. The largest of many noisy differences is too large, so its
figures are never shown. Each decision on the list is played out afresh to the game's end instead, and is reported only
if the other plan clearly wins more.

Plans are chosen and valued by the posterior that the page shows. That posterior can be wrong about these particular
rivals, so a claim must also survive a cross-check, which can lower or drop it but never makes one.

If a rival's policy is unknown, another agent has to take its seat, and claims about moves, suggestions or the time to
accuse then often fail. So only accusations are judged: that other cards were likelier, or that there was next to no
chance. The size of such a claim is not shown.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from cluedo_agents.inference.belief import Posterior
from cluedo_agents.inference.posterior import QUICK_DEALS, posterior
from cluedo_agents.play.choices import commits
from cluedo_agents.play.odds import chance_of, likeliest_accusation, read_beliefs
from cluedo_agents.play.playouts import Plan, gains_of
from cluedo_agents.play.saved import SavedGame, positions
from cluedo_agents.registry import is_built_in, make_agent
from cluedo_env import CluedoError, Policy, View

SEARCH = "sleuth:search=64"
# Who plays on in the seat of a person, or of an agent that is not a built-in `Policy`. The judged player gets the
# stronger one, since a weak one would make any decision to play on look bad. The rivals get the faster one.
_FOR_THE_PLAYER = "sleuth"
_FOR_A_RIVAL = "gambler"
MAX_DECISIONS = 40
"""For each player. Of more, the latest are judged."""
MAX_SUSPECTS = 3
_TRIAL_GAMES = 64  # enough to drop most suspects cheaply
_GAMES = 500
_STANDARD_ERRORS = 2.6  # taken off a measured gain, since several are measured in each game
_LEAST_GAIN = 0.05
_HOPELESS = 0.05  # an accusation's chance, both on the facts and as read
_UNJUDGED = ("show", "peek")  # what they give away or gain lies beyond the one round that the search plays


class Choice(NamedTuple):
    """A decision that a player made, with what they knew."""

    step: int
    view: View
    plan: Plan


class Regret(NamedTuple):
    """A decision, and a plan that wins more."""

    choice: Choice
    belief: Posterior
    better: Plan
    gain: float
    """In the chance to win."""


class SeatReview(NamedTuple):
    """What was found for one player."""

    decisions: int
    """How many decisions the player made, without shows, peeks and a stand-in's."""
    judged: int
    regrets: list[Regret]
    """The costliest first."""
    played_on_by: list[str]
    """The agent that took each seat in the games that were played out."""
    rivals_known: bool
    """Whether all of the player's real rivals played in those games."""


def choices_in(saved: SavedGame) -> list[list[Choice]]:
    """List each seat's own decisions. Deciding to accuse and naming the three cards count as one."""
    rules = saved.game.rules
    actions = [event.action or 0 for event in saved.game.history()]
    choices: list[list[Choice]] = [[] for _ in range(rules.players)]
    for step, (game, action) in enumerate(zip(positions(saved.game), actions, strict=False)):
        seat, kind = game.to_move, rules.action_table[action].kind
        if seat is None or kind in _UNJUDGED or seat in saved.stood_in_at(step):
            continue
        if kind == "accuse" and step > 0 and commits(rules, actions[step - 1]):
            commitment = choices[seat][-1]
            choices[seat][-1] = commitment._replace(plan=Plan(commitment.plan.action, action))
        elif kind == "accuse":
            choices[seat].append(Choice(step, game.view(seat), Plan(action, action)))
        elif commits(rules, action) or len(game.legal_actions()) > 1:
            choices[seat].append(Choice(step, game.view(seat), Plan(action)))
    return choices


def review(saved: SavedGame, on_decision: Callable[[int], None] = lambda _: None) -> list[SeatReview]:
    """Judge every player's decisions, each from its maker's view alone. The same game gives the same review.

    Args:
        saved: The game, which need not be over.
        on_decision: Hears how many decisions have been looked at so far.

    Returns:
        A review for each seat.
    """
    rng = np.random.default_rng(0)
    search = make_agent(SEARCH)
    known = [_known_policy(saved, seat) for seat in range(saved.game.rules.players)]
    reviews = []
    looked_at = 0
    for seat, choices in enumerate(choices_in(saved)):
        rivals_known = None not in _rivals_of(seat, known)
        suspects = []
        for choice in choices[-MAX_DECISIONS:]:
            is_judged = rivals_known or choice.plan.accusation is not None
            if is_judged and (belief := read_beliefs(choice.view)):
                with suppress(CluedoError):  # a game that it imagines may pass the limit of what can be counted
                    suspects.append(_best_alternative(choice, belief, search, rng))
            looked_at += 1
            on_decision(looked_at)
        played_on_by = [name or _FOR_A_RIVAL for name in known]
        played_on_by[seat] = known[seat] or _FOR_THE_PLAYER
        regrets = []
        for suspect in _costliest(each for each in suspects if rivals_known or _holds_against_anyone(each)):
            with suppress(CluedoError):
                regrets.append(_played_out(suspect, known, played_on_by, rng))
        reviews.append(SeatReview(len(choices), len(suspects), _costliest(regrets), played_on_by, rivals_known))
    return reviews


def _known_policy(saved: SavedGame, seat: int) -> str | None:
    """The name of the seat's agent, if it is a built-in `Policy` that played the whole game.

    A record must not make us run a user's code, and a search is too slow for thousands of games.
    """
    name = saved.agents[seat]
    if name is None or seat in saved.forfeited or not is_built_in(name):
        return None
    try:
        return name if isinstance(make_agent(name), Policy) else None
    except CluedoError:  # such as a setting that this release does not have
        return None


def _rivals_of(seat: int, known: Sequence[str | None]) -> list[str | None]:
    return [*known[seat + 1 :], *known[:seat]]


def _costliest(regrets: Iterable[Regret]) -> list[Regret]:
    costly = [each for each in regrets if each.gain >= _LEAST_GAIN]
    return sorted(costly, key=lambda each: -each.gain)[:MAX_SUSPECTS]


def _holds_against_anyone(suspect: Regret) -> bool:
    """Whether a claim about an accusation hardly depends on how the rivals would have played on."""
    made = suspect.choice.plan.accusation
    assert made is not None
    is_hopeless = max(chance_of(suspect.choice.view, made), chance_of(suspect.belief, made)) < _HOPELESS
    return is_hopeless or suspect.better.accusation is not None


def _best_alternative(choice: Choice, belief: Posterior, search: Any, rng: np.random.Generator) -> Regret:
    """The plan that the quick search likes best, with its rough gain."""
    view, chosen = choice.view, choice.plan
    accusation = likeliest_accusation(belief)
    values: dict[Plan, float] = {}
    if view.phase == "accuse":
        values[Plan(accusation, accusation)] = chance_of(belief, accusation)
    else:
        for action, value in search.action_values(view, [chosen.action], rng, belief).items():
            if not commits(view.rules, action):
                values[Plan(action)] = value
        for action in view.legal_actions():
            if commits(view.rules, action):
                values[Plan(action, accusation)] = chance_of(belief, accusation)
    if chosen.accusation is not None:
        values[chosen] = chance_of(belief, chosen.accusation)
    better = max(values, key=values.__getitem__)
    # The chosen plan has no value if the record ends between deciding to accuse and naming the cards.
    return Regret(choice, belief, better, values[better] - values.get(chosen, values[better]))


def _played_out(
    suspect: Regret, known: Sequence[str | None], agents: Sequence[str], rng: np.random.Generator
) -> Regret:
    """The suspect with a lower bound on its gain, from games played to their end."""

    def gains(belief: Posterior, games: int) -> np.ndarray:
        return gains_of(suspect.better, suspect.choice.plan, belief, agents, games, rng)

    if gains(suspect.belief, _TRIAL_GAMES).mean() < _LEAST_GAIN:
        return suspect._replace(gain=0.0)
    gain = _lower_bound(gains(suspect.belief, _GAMES))
    if gain >= _LEAST_GAIN:
        gain = min(gain, _lower_bound(gains(_cross_check(suspect.choice.view, known), _GAMES)))
    return suspect._replace(gain=gain)


def _cross_check(view: View, known: Sequence[str | None]) -> Posterior:
    """The posterior given the rivals' true policies if all of them are known, and else the facts alone."""
    rivals = _rivals_of(view.seat, known)
    if None in rivals:
        return posterior(view, "unreadable", deals=QUICK_DEALS)
    return posterior(view, rivals, deals=QUICK_DEALS)


def _lower_bound(gains: np.ndarray) -> float:
    return float(gains.mean() - _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains)))
