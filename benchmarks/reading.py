"""How well and how quickly `posterior` reads: python benchmarks/reading.py [strangers] [known] [speed]

strangers: the fall in the envelope's log loss below the exact count's after three rounds, with `rivals=None`.
known: calibration with the right model. speed: its time beside that of the policy evaluations in it, and its memory.
"""

import sys
import time
import tracemalloc

import numpy as np

from cluedo_agents import make_agent, posterior, posteriors
from cluedo_agents.arena.tables import play_tables
from cluedo_agents.inference import policies
from cluedo_agents.inference.readability import after_rounds
from cluedo_env import Rules

KEPT_OUT = [f"stranger:seed={seed}" for seed in range(3, 80, 4)]


def positions(rules, rivals, count, seed, rounds=3):
    """Seat 0 asks as a logician would. A game that reaches an accusation sooner is taken just before it."""
    agents = ["logician", *rivals]
    seats = np.tile(1 + np.arange(rules.players - 1) % len(rivals), (count, 1, 1))
    batch = play_tables(rules, agents, np.insert(seats, 0, 0, axis=2), seed + np.arange(count)).batch
    return [after_rounds(batch.game(row), rounds) for row in range(count)]


def falls(games, beliefs):
    found = []
    for game, belief in zip(games, beliefs, strict=True):
        truth = tuple(
            kind.index(card) for kind, card in zip(game.rules.card_set.kinds, game.deal.envelope, strict=True)
        )
        found.append(np.log(belief.envelopes()[truth] / belief.view.envelopes()[truth]))
    return np.array(found)


def summary(values):
    return f"{values.mean():.2f} ± {1.96 * values.std(ddof=1) / len(values) ** 0.5:.2f}"


def strangers(count=40, styles=KEPT_OUT, others=("logician", "gambler", "sleuth-v1", "random"), seed=9_000_000):
    for name, rules in {"speed-clue": Rules.preset("speed-clue"), "standard": Rules()}.items():
        found = {}
        for number, rival in enumerate([*styles, *others]):
            games = positions(rules, [rival], count, seed + 1000 * number)
            found[rival] = falls(games, (posterior(game.view(0)) for game in games))
            print(f"{name}, {rival}: {summary(found[rival])}", flush=True)
        print(f"{name}, all {len(styles)} styles: {summary(np.concatenate([found[each] for each in styles]))}")


def known(count=200):
    games = positions(Rules(), ["gambler", "logician", "stranger:seed=3"], count, 8_000_000)
    beliefs = posteriors([game.view(0) for game in games], ["gambler", "logician", "stranger:seed=3"], smoothing=0)
    chances = np.concatenate([belief.probabilities()["envelope"] for belief in beliefs])
    truths = np.concatenate([np.isin(game.rules.cards, game.deal.envelope) for game in games])
    print(f"fall in log loss {summary(falls(games, beliefs))}; {np.mean([each.exact for each in beliefs]):.0%} exact")
    for low in np.arange(0, 1, 0.2):
        inside = (chances > low) & (chances <= low + 0.2) & (chances < 1)
        print(f"said {chances[inside].mean():.2f}: true {summary(truths[inside])} of {inside.sum()} cards")


def speed(count=8):
    spent, evaluate = [0.0], policies.action_probabilities

    def timed(*arguments):
        start = time.process_time()
        chances = evaluate(*arguments)
        spent[0] += time.process_time() - start
        return chances

    policies.action_probabilities = timed
    for preset, rival in [
        ("standard", None),
        ("standard", "gambler"),
        ("standard", "sleuth-v1"),
        ("large", None),
        ("large", "gambler"),
    ]:
        views = [game.view(0) for game in positions(Rules.preset(preset), [rival or "stranger"], count, 8_500_000)]
        agent = rival and make_agent(rival)
        posterior(views[0], agent, deals=10)
        spent[0], start = 0.0, time.process_time()
        for view in views:
            posterior(view, agent)
        seconds, evaluating = time.process_time() - start, spent[0]
        tracemalloc.start()
        posterior(views[0], agent)
        ratio = f", {seconds / evaluating:.2f} times its policy evaluations" if rival else ""
        print(
            f"{preset}, {rival}: {seconds / count:.3f} s a view{ratio}, {tracemalloc.get_traced_memory()[1] >> 20} MB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    for part in sys.argv[1:] or ["strangers", "known", "speed"]:
        {"strangers": strangers, "known": known, "speed": speed}[part]()
