"""How far a network's guess is from the exact envelope odds: python benchmarks/guess_kl.py RUN [DEALS]

The network plays one seat against logicians. At each of its choices, the KL divergence of its guess from the exact
odds is summed over the envelope's three cards. The exact odds ignore why rivals ask what they ask, so a guess can
differ from them by being better: the log loss on the true envelope tells the two apart.
"""

import sys

import numpy as np
import torch

from cluedo_agents import make_agent
from cluedo_env import Game, observation_slices
from cluedo_env.rules.chance import derive_seed

agent, logician = make_agent(sys.argv[1]), make_agent("logician")
deals, rules = int(sys.argv[2]) if len(sys.argv) > 2 else 1000, agent.design.rules
slices = observation_slices(rules=rules)
kind_of = np.repeat(range(3), rules.card_set.shape)
torch.set_num_threads(1)


def measure(view, envelope: list[int]) -> dict[str, float]:
    observation = torch.from_numpy(view.observation(agent.beliefs, agent.events, agent.tallies))
    with torch.no_grad():
        guess = agent.network(observation[None])[2][0].numpy()
    everything = view.observation()
    exact, unseen = everything[slices["envelope"]], 1 - everything[slices["seen"]]
    uniform, possible = unseen / np.bincount(kind_of, unseen)[kind_of], exact > 0
    return {
        "KL(exact, guess)": exact[possible] @ (np.log(exact[possible]) - guess[possible]),
        "KL(exact, uniform over the unseen cards)": exact[possible] @ np.log(exact[possible] / uniform[possible]),
        "log loss of the guess": -guess[envelope].sum(),
        "log loss of the exact odds": -np.log(exact[envelope]).sum(),
    }


means: dict[str, list[float]] = {}
for deal in range(deals):
    game, seat, rows = Game(rules, derive_seed(0, "guesses") + deal), deal % rules.players, []
    for player in (agent, logician):
        player.reset(seat, np.random.default_rng(deal))
    while not game.is_over:
        view = game.view(game.to_move)
        if view.seat == seat and view.action_mask(agent.actions, agent.beliefs).sum() > 1:
            rows.append(measure(view, [rules.cards.index(card) for card in game.deal.envelope]))
        game.apply((agent if view.seat == seat else logician).act(view))
    for name in rows[0] if rows else ():
        means.setdefault(name, []).append(np.mean([row[name] for row in rows]))

print(f"In nats, as the mean over {deals:,} games of each game's mean, with a 95% interval:")
for name, values in means.items():
    print(f"  {name}: {np.mean(values):.3f} ± {1.96 * np.std(values) / np.sqrt(len(values)):.3f}")
