"""Fit the styles by which `posterior` reads strangers: python benchmarks/fit_styles.py

It plays games of the built-in agents, with none of the styles that are kept out, and looks for the mixture of styles
under which their suggestions are likeliest, given the true cards. It writes cluedo_agents/inference/styles.json.
"""

import json

import numpy as np

from cluedo_agents import make_agent
from cluedo_agents.inference.readability import after_rounds
from cluedo_agents.inference.strangers import HABITS, STYLES_FILE, Styles, notes_of, style_likelihoods, suggestions_in
from cluedo_agents.inference.worlds import Worlds
from cluedo_env import Game, Rules
from cluedo_env.rules.history import UNSEEN_SHOW

GAMES, STYLES, ROUNDS, TRIALS = 900, 24, 40, 12
VARIANTS = [Rules(), Rules.preset("speed-clue"), Rules(3), Rules.preset("speed-clue", players=5), Rules.preset("large")]
PLAYERS = {"stranger": 14, "logician": 1.5, "notetaker": 0.5, "gambler": 2, "bayesian": 0.5, "champion": 1}
# The least and greatest value of each habit. No style is so sure that a surprise would rule the truth out.
LOW = np.log([0.01, 0.003, 0.01, 0.1, 0.01, 0.01, 0.01, 0.02, 0.02, 0.01])[:, None]
HIGH = np.log([20, 2, 100, 50, 20, 2, 3, 5, 2, 0.6])[:, None]


def observed_play(rng):
    """For each seat of each game, the arguments of `style_likelihoods` on the true world."""
    agents, chances = [make_agent(name) for name in PLAYERS], np.array([*PLAYERS.values()]) / sum(PLAYERS.values())
    for number in range(GAMES):
        rules = VARIANTS[number % len(VARIANTS)]
        game, drawn = Game(rules, 7_000_000 + number), rng.choice(len(agents), rules.players, p=chances)
        seated = [make_agent("stranger") if each == 0 else agents[each] for each in drawn]
        for seat, agent in enumerate(seated):
            agent.reset(seat, rng)
        while not game.is_over and game.turn < 5 * rules.players:
            game.apply(seated[game.to_move].act(game.view(game.to_move)))
        game = after_rounds(game, 5)
        states, history = game.for_kernels()
        world, first = Worlds(states["deal"]["cards"].copy(), True, 1, rng), rules.compiled["first_action"][0]
        for action in history["action"]:
            if action != UNSEEN_SHOW and first["show"] <= action < first["peek"]:
                world.add_show(action - first["show"])
        notes = notes_of(*suggestions_in(game.view(0)), rules.floor_plan is not None)
        for seat in range(rules.players):
            yield rules.card_set, notes, world, seat, rules.players


def likelihoods(seats, logs, deducers):
    styles = Styles([], np.ones(logs.shape[1]), np.ascontiguousarray(np.exp(logs)), deducers)
    return np.concatenate([style_likelihoods(*seat, 0.0, styles) for seat in seats])


def main():
    rng = np.random.default_rng(0)
    seats, deducers = list(observed_play(rng)), STYLES * 3 // 4
    logs, prior = rng.uniform(LOW, HIGH, (len(HABITS), STYLES)), np.full(STYLES, 1 / STYLES)
    # Expectation-maximisation, in which each style takes the best of a few random changes.
    for done in range(ROUNDS):
        steps = rng.normal(size=(*logs.shape, TRIALS)) * (rng.random((*logs.shape, TRIALS)) < 0.3) * 1.5 * 0.96**done
        steps[..., 0] = 0
        trials = (logs[..., None] + steps).clip(LOW[..., None], HIGH[..., None])
        found = likelihoods(seats, trials.reshape(len(HABITS), -1), deducers * TRIALS).reshape(-1, STYLES, TRIALS)
        shares = found[..., 0] * prior
        print(f"round {done}: {np.log(shares.sum(1)).mean():.3f} nats a seat over random play", flush=True)
        shares /= shares.sum(1, keepdims=True)
        prior = 0.9 * shares.mean(0) + 0.1 / STYLES
        logs = trials[:, np.arange(STYLES), np.einsum("ns,nst->st", shares, np.log(found)).argmax(1)]
    styles = [
        {
            "prior": round(prior[n], 4),
            "deduces": n < deducers,
            **dict(zip(HABITS, np.exp(logs[:, n]).round(3), strict=True)),
        }
        for n in range(STYLES)
    ]
    STYLES_FILE.write_text('{"styles": [\n' + ",\n".join(map(json.dumps, styles)) + "\n]}\n")


if __name__ == "__main__":
    main()
