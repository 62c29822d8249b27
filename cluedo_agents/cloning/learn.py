"""Learning a clone: one style, which begins as the shipped style that is nearest to the source."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from cluedo_agents.cloning.examples import Episode, Examples, examples_of
from cluedo_agents.cloning.fitting import Weights, descend, log_ratios, to_numpy
from cluedo_agents.cloning.sources import Progress, Source
from cluedo_agents.inference.clone import Clone
from cluedo_agents.inference.styles import Styles, shipped_population
from cluedo_env import CluedoError

Array = np.ndarray
Games = Sequence[Sequence[Episode]]

FEWEST_GAMES = 6
ENOUGH_DECISIONS = 10_000
"""With fewer to learn from, more games would still make a clearly better clone."""

_HELD_OUT = 0.15  # the share of the games that stop the fit, and the share that measure it
_MOST_HELD_OUT = 200  # games
_FEWEST_FOR_INTERVAL = 15  # held-out games. Resampling fewer gives too narrow a one.
_BATCH = 64  # episodes
_MOST_STEPS = 1500
_MOST_EPOCHS = 60
_CHECKS = 15
_RATE = 0.006


def _examples(games: Games) -> Examples:
    return examples_of([episode for game in games for episode in game])


@torch.no_grad()
def _gains(weights: Weights, examples: Examples) -> Array:
    """By [episode, style], the log of how much likelier the play is than a random player's."""
    return log_ratios(weights, examples).sum(1).numpy()


def _nearest_style(examples: Examples) -> tuple[str, Weights]:
    shipped = shipped_population().styles
    weights = {name: torch.tensor(each) for name, each in shipped.weights.items()}
    best = int(_gains(weights, examples).sum(0).argmax())
    alone = {name: each[:, [best]] if name.endswith("out") else each for name, each in weights.items()}
    return shipped.names[best], alone


def _fit(start: Weights, games: Games, validation: Examples, rng: np.random.Generator, progress: Progress) -> Weights:
    """Return the weights that did best on the validation games, which may be those that it started from."""
    episodes = [episode for game in games for episode in game]
    steps = min(max(_MOST_EPOCHS * len(episodes) // _BATCH, 4 * _CHECKS), _MOST_STEPS)
    weights = copy.deepcopy(start)
    best, best_gain = start, _gains(start, validation).sum()

    def keep_if_best() -> None:
        nonlocal best, best_gain
        if (gain := _gains(weights, validation).sum()) > best_gain:
            best = {name: each.detach().clone() for name, each in weights.items()}
            best_gain = gain

    def loss_at(step: int) -> torch.Tensor:
        # With few games the best weights come early, so the first steps are checked more often.
        if step % (steps // _CHECKS) == 0 or step in (8, 16, 32):
            keep_if_best()
            progress("fitting", step, steps)
        drawn = rng.choice(len(episodes), min(_BATCH, len(episodes)), replace=False)
        examples = examples_of([episodes[number] for number in drawn])
        return -log_ratios(weights, examples).sum() / max(int(examples.decisions.sum()), 1)

    descend(weights, loss_at, steps, _RATE * min(steps / _MOST_STEPS + 0.2, 1))
    keep_if_best()
    return best


def _log_losses(games: Games, models: dict[str, Weights]) -> dict[str, Any]:
    """Per decision, in nats. The interval is the clone's, at 95%, from resampling whole games."""
    examples = _examples(games)
    game_of = np.repeat(np.arange(len(games)), [len(game) for game in games])
    decisions = np.bincount(game_of, examples.decisions)
    at_random = np.bincount(game_of[examples.episodes], examples.log_ways, len(games))
    losses = {name: at_random - np.bincount(game_of, _gains(each, examples)[:, 0]) for name, each in models.items()}
    draws = np.random.default_rng(0).integers(len(games), size=(1000, len(games)))
    means = losses["log_loss"][draws].sum(1) / np.maximum(decisions[draws].sum(1), 1)
    return {
        **{name: float(each.sum() / decisions.sum()) for name, each in losses.items()},
        "interval": np.quantile(means, [0.025, 0.975]).tolist() if len(games) >= _FEWEST_FOR_INTERVAL else None,
        "random_log_loss": float(at_random.sum() / decisions.sum()),
    }


def learn_clone(source: Source, seed: int = 0, progress: Progress = lambda *_: None) -> Clone:
    """Fit a clone to a source's games, and measure it on games that the fit did not see.

    Raises:
        CluedoError: If too few games have a decision of the source's.
    """
    counts = [int(_examples([game]).decisions.sum()) for game in source.games]
    games = [game for game, count in zip(source.games, counts, strict=True) if count]
    if len(games) < FEWEST_GAMES:
        raise CluedoError(
            f"too few games: {len(games)} have a decision by {source.name}, and a clone needs at least {FEWEST_GAMES}; "
            "collect more, or read with the shipped styles, which need none"
        )
    rng = np.random.default_rng(seed)
    order = _shuffled_by_deal(games, rng)
    held_out = min(max(round(_HELD_OUT * len(games)), 2), _MOST_HELD_OUT)
    test = [games[number] for number in order[:held_out]]
    validation = _examples([games[number] for number in order[held_out : 2 * held_out]])
    training = [games[number] for number in order[2 * held_out :]]

    style, start = _nearest_style(_examples(training[:_MOST_HELD_OUT]))
    weights = _fit(start, training, validation, rng, progress)
    decisions = int(np.take([count for count in counts if count], order[2 * held_out :]).sum())
    report = {
        "source": source.name,
        "games": len(games),
        "test_games": len(test),
        "decisions": decisions,
        "too_few": decisions < ENOUGH_DECISIONS,
        "nearest_style": style,
        **_log_losses(test, {"log_loss": weights, "style_log_loss": start}),
    }
    return Clone(Styles(["clone"], to_numpy(weights)), report)


def _shuffled_by_deal(games: Games, rng: np.random.Generator) -> Array:
    """A random order in which the games of one deal stay together, as a tournament's records repeat each deal."""
    deals = np.array([game[0].states["deal"]["cards"][0] for game in games])
    numbers = np.unique(deals, axis=0, return_inverse=True)[1].ravel()
    if numbers.max() < 10 * np.log(len(games)):  # a small game has so few deals that each must be learned from
        return rng.permutation(len(games))
    return np.argsort(rng.permutation(numbers.max() + 1)[numbers], kind="stable")
