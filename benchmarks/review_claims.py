"""Whether the replay's claims hold: python benchmarks/review_claims.py [--games N] [--unnamed]

It reviews games between built-in agents, and plays each claim out again with the real agents in every seat: on deals
weighed by the rivals' true policies, and on the game's own deal with fresh dice. A claim fails if the first figure lies
more than two standard errors below it. With --unnamed the review is not told who played, as for people or your agents.
Its page then shows no figure, so a claim is wrong only if there is no gain.
"""

import argparse
import time
from collections import defaultdict
from itertools import islice

import numpy as np

from cluedo_agents import make_agent, posterior
from cluedo_agents.play.playouts import gains_of, wins_after
from cluedo_agents.play.review import review
from cluedo_agents.play.saved import SavedGame, positions
from cluedo_env import Game, Rules

TABLES = [
    (Rules(4), ["gambler", "reader", "reader", "reader"]),
    (Rules(4), ["sleuth", "gambler", "gambler", "gambler"]),
    (Rules(3, "classic-1949"), ["logician", "gambler", "stranger:seed=3"]),
    (Rules.preset("speed-clue"), ["bayesian", "gambler", "logician", "stranger:seed=7"]),
]
PLAYOUTS = 1000


def play(rules, agents, seed):
    game = Game(rules, seed)
    for seat, agent in enumerate(agents):
        agent.reset(seat, np.random.default_rng([seed, seat]))
    while not game.is_over:
        game.apply(agents[game.to_move].act(game.view(game.to_move)))
    return game


def kind_of(regret):
    if regret.better.accusation is None:
        return "move or suggest otherwise" if regret.choice.plan.accusation is None else "do not accuse yet"
    return "accuse now" if regret.choice.plan.accusation is None else "accuse other cards"


def wins_on_real_deal(plan, game, agents, rng):
    view = game.view(game.to_move)
    if plan.accusation is not None:
        named = {game.rules.cards[card] for card in game.rules.action_table[plan.accusation].cards}
        return float(named == set(game.deal.envelope))
    states, history = game.for_kernels()
    states = states.repeat(PLAYOUTS // 5)
    states["key"] = rng.integers(1 << 62, size=len(states))
    return wins_after(plan.action, view, states, history[None], agents).mean()


def check(regret, game, agents, rng):
    """The gain that was claimed, that on weighed deals, that on the real deal, and whether the claim fails."""
    view, chosen = regret.choice.view, regret.choice.plan
    belief = posterior(view, [*agents[view.seat + 1 :], *agents[: view.seat]])
    gains = gains_of(regret.better, chosen, belief, agents, PLAYOUTS, rng)
    claimed = np.floor(100 * regret.gain) / 100
    fails = gains.mean() + 2 * gains.std() / np.sqrt(PLAYOUTS) < claimed
    before = next(islice(positions(game), regret.choice.step, None))
    real = wins_on_real_deal(regret.better, before, agents, rng) - wins_on_real_deal(chosen, before, agents, rng)
    return claimed, gains.mean(), real, fails


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10, help="for each of the four tables")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--unnamed", action="store_true")
    options = parser.parse_args()
    rng = np.random.default_rng(1)
    claims, seconds = defaultdict(list), []
    for rules, names in TABLES:
        agents = [make_agent(name) for name in names]
        for seed in range(options.seed, options.seed + options.games):
            game = play(rules, agents, seed)
            began = time.process_time()
            reviews = review(SavedGame(game, [None] * len(names) if options.unnamed else names))
            seconds.append(time.process_time() - began)
            for regret in (regret for each in reviews for regret in each.regrets):
                checked = check(regret, game, agents, rng)
                claims[kind_of(regret)].append(checked)
                claims["all"].append(checked)
    print(f"{len(seconds)} games; the median review took {np.median(seconds):.1f} s of CPU time")
    print("| claim | made | failed | no gain | claimed | weighed deals | real deal |\n|---|---|---|---|---|---|---|")
    for kind, rows in sorted(claims.items()):
        claimed, weighed, real, fails = np.transpose(rows)
        margin = 1.96 * real.std() / np.sqrt(len(rows))
        print(
            f"| {kind} | {len(rows)} | {fails.sum():.0f} | {(weighed <= 0).sum()} | {claimed.mean():.2f} "
            f"| {weighed.mean():.2f} | {real.mean():.2f} ± {margin:.2f} |"
        )


if __name__ == "__main__":
    main()
