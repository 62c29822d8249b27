"""Fit the styles that `posterior` ships with: python benchmarks/fit_styles.py RUNS

It takes about a quarter of an hour on one core, and writes cluedo_agents/inference/styles.json. The default PPO runs
that it needs are trained into the folder RUNS, unless they are there already.

1. A wide population plays many variants. The strangers that are kept out are not among them.
2. One network learns all styles from those games. Some styles belong to one kind of player. The others share the
   strangers and the odd players among them, by the likelihood of a mixture.
3. The priors and the tempering are chosen on whole agents that step 2 never saw.
"""

import copy

import numpy as np
import torch

from cluedo_agents import make_agent
from cluedo_agents.arena.tables import deal_seeds, play_tables
from cluedo_agents.cloning.examples import Episode, examples_of
from cluedo_agents.cloning.fitting import descend, log_ratios, new_weights, to_numpy
from cluedo_agents.inference.choices import CONTEXTS, SHOW
from cluedo_agents.inference.marks import MARKS
from cluedo_agents.inference.styles import Styles
from cluedo_env import Rules

NAMED = (
    *("sleuth", "sleuth-v1", "champion", "network", "odd network", "gambler", "bayesian", "logician", "notetaker"),
    *("random", "unreadable", "anyone"),
)
STYLES = 32
FREE = -1  # the label of a player who may have any of the styles without a name

FITTED_RUNS = ("standard-1", "standard-2", "standard-3", "standard-4", "speed-clue-7")

# Each variant with its share of the games.
VARIANTS = [
    (30, Rules()),
    (20, Rules.preset("speed-clue")),
    *[(3, Rules(players)) for players in (2, 3, 5, 6)],
    *[(3, Rules.preset("speed-clue", players=players)) for players in (2, 3, 6)],
    (3, Rules(4, bonus_cards=True)),
    (4, Rules(4, "classic-1949")),
    (2, Rules(3, "classic-1949", answers="all", summon=False)),
    (2, Rules(4, "none")),
    (1, Rules(5, "none", answers="all")),
    (3, Rules.preset("large")),
    (2, Rules(3, "speed-clue", edition="4x4x5")),
    (2, Rules.preset("small")),
    (1, Rules.preset("tiny")),
]


def disturbed(agent, rng):
    """A copy of a network with noise in its last layers, which gives it arbitrary habits."""
    agent = copy.deepcopy(agent)
    agent.greedy = bool(rng.integers(2))
    with torch.no_grad():
        for name, weight in agent.network.named_parameters():
            if name.startswith(("card_scores", "score_card")):
                weight += 0.7 * weight.std() * torch.from_numpy(rng.normal(size=weight.shape)).float()
    return agent


def odd_gambler(rng):
    ranges = {"threshold": (0.15, 1), "secrecy": (-0.2, 0.8), "rooms": (-0.5, 1), "drag": (-0.3, 0.6), "pull": (0, 1)}
    return "gambler:" + ",".join(f"{name}={rng.uniform(*bounds):.2f}" for name, bounds in ranges.items())


def population(runs, rng):
    """Each player as its weight, the agent, and the name of its style or else None."""
    networks = [make_agent(f"{runs / run}:greedy={greedy}") for run in FITTED_RUNS for greedy in ("true", "false")]
    bases = [*networks[::2], make_agent("sleuth-v1"), make_agent("champion")]
    return [
        (14, "sleuth", "sleuth"),
        (3, "sleuth-v1", "sleuth-v1"),
        (3, "champion", "champion"),
        *[(1.4 if agent.greedy else 0.6, agent, "network") for agent in networks],
        *[(0.4, disturbed(agent, rng), "odd network") for agent in 2 * bases],
        (14, "gambler", "gambler"),
        (1, "reader", "gambler"),
        (1, "gambler-v1", "gambler"),
        (6, "bayesian", "bayesian"),
        (5, "logician", "logician"),
        (2, "notetaker", "notetaker"),
        (1, "random", "random"),
        (36, "stranger", None),
        *[(0.3, odd_gambler(rng), None) for _ in range(20)],
    ]


def play_population(players, games, rng):
    """Episodes, and the label of each. At half the tables all but one seat have the same player."""
    shares, agents, names = zip(*players, strict=True)
    agents = [make_agent(agent) for agent in agents]
    labels = np.array([FREE if name is None else NAMED.index(name) for name in names])
    episodes, labelled = [], []
    for number, (share, rules) in enumerate(VARIANTS):
        count = games * share // sum(each for each, _ in VARIANTS)
        seatings = rng.choice(len(agents), (count, 1, rules.players), p=np.divide(shares, sum(shares)))
        seatings[::2, :, 2:] = seatings[::2, :, 1:2]
        rules = Rules(**rules.to_json() | {"max_turns": min(rules.max_turns, 100)})
        batch = play_tables(rules, agents, seatings, deal_seeds(number, np.arange(count), "styles")).batch
        for row, seat in np.ndindex(count, rules.players):
            history = batch.history(row)[:300]
            episodes.append(Episode(rules, batch.states[row : row + 1], history, seat, rng.random() > 0.06))
            labelled.append(labels[seatings[row, 0, seat]])
    return episodes, np.array(labelled)


def hide_marks(examples, hidden, rng):
    """Give the options of some episodes the marks of others, so that their play says nothing of their cards."""
    options = examples.options
    topics = options["situation"] // (CONTEXTS * 2 * MARKS)
    sorts = 2 * topics + options["situation"] // MARKS % 2
    is_hidden = hidden[examples.episodes[options["choice"]]] & (topics != SHOW)
    for sort in np.unique(sorts[is_hidden]):
        targets = np.flatnonzero(is_hidden & (sorts == sort))
        sources = rng.choice(np.flatnonzero(sorts == sort), len(targets))
        for field in ("mark", "situation"):
            options[field][targets] = options[field][sources]


def fit_styles(episodes, labels, steps, rng):
    weights = new_weights(STYLES, seed=0)
    recent = []

    def loss_at(step):
        drawn = rng.integers(len(episodes), size=96)
        examples = examples_of([episodes[number] for number in drawn])
        hidden = rng.random(len(drawn)) < 0.04
        hide_marks(examples, hidden, rng)
        label = torch.from_numpy(np.where(hidden, NAMED.index("unreadable"), labels[drawn]))
        logs = log_ratios(weights, examples)
        whole = logs.sum(1)
        # Early on the mixture is softened, so that no style is left without players.
        softness = max(3 - 8 * step / steps, 1)
        mixture = (softness * ((logs[:, :, len(NAMED) :] / softness).logsumexp(2) - np.log(STYLES - len(NAMED)))).sum(1)
        own = torch.where(label == FREE, mixture, whole.gather(1, label.clip(0)[:, None])[:, 0])
        of_anyone = whole[:, NAMED.index("anyone")] * torch.from_numpy(~hidden)
        is_network = (label >= 0) & (label < NAMED.index("network"))
        of_networks = whole[:, NAMED.index("network")] * is_network
        recent.append(float(own.detach().sum()) / examples.decisions.sum())
        if (step + 1) % 500 == 0:
            print(f"step {step + 1}: {np.mean(recent[-500:]):.4f} nats a decision better than random", flush=True)
        return -(own + 0.2 * of_anyone + 0.15 * of_networks).mean() / 10

    descend(weights, loss_at, steps, rate=0.012)
    names = [*NAMED, *(f"style {number + 1}" for number in range(STYLES - len(NAMED)))]
    return Styles(names, to_numpy(weights))
