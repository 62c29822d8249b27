"""Fit the styles that `posterior` ships with: python benchmarks/fit_styles.py RUNS

It takes about ten minutes on one core, and writes cluedo_agents/inference/styles.json. The default PPO runs
that it needs are trained into the folder RUNS, unless they are there already.

1. A wide population plays many variants. The strangers that are kept out are not among them.
2. One network learns all styles from those games. Some styles belong to one kind of player. The others share the
   strangers and the odd players among them, by the likelihood of a mixture.
3. The priors and the tempering are chosen on whole agents that step 2 never saw.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import torch
from population import LIKINGS, Improviser, disturbed, odd_gambler, positions, ppo_run

from cluedo_agents import make_agent
from cluedo_agents.arena.tables import deal_seeds, play_tables
from cluedo_agents.cloning.examples import Episode, examples_of
from cluedo_agents.cloning.fitting import descend, log_ratios, new_weights, to_numpy
from cluedo_agents.inference.choices import CONTEXTS, SHOW
from cluedo_agents.inference.deals import evidence_of, list_deals
from cluedo_agents.inference.likelihoods import likelihoods_of, score
from cluedo_agents.inference.marks import MARKS
from cluedo_agents.inference.mixture import Strangers
from cluedo_agents.inference.posterior import QUICK_DEALS
from cluedo_agents.inference.reading import SMOOTHING
from cluedo_agents.inference.scripts import script_of_view
from cluedo_agents.inference.styles import SHIPPED_FILE, Population, Styles
from cluedo_agents.inference.weighing import READ_STEPS
from cluedo_agents.inference.worlds import Worlds
from cluedo_env import Rules
from cluedo_env.variant.cards import ENVELOPE

NAMED = (
    *("sleuth", "sleuth-v1", "champion", "network", "odd network", "gambler", "bayesian", "logician", "notetaker"),
    *("random", "unreadable", "anyone"),
)
STYLES = 32
GAMES = 70_000
STEPS = 10_000
ALIKE = 0.6  # evaluations seat equal rivals, and tournaments and people do not, so no figure can settle this prior
ENOUGH_GAIN = 0.3  # in nats. More on one agent counts for less, so that the agents that are hard to read decide.
FREE = -1  # the label of a player who may have any of the styles without a name

FITTED_RUNS = [("standard", 1), ("standard", 2), ("standard", 3), ("standard", 4), ("speed-clue", 7)]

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


def population(runs, rng):
    """Each player as its weight, the agent, and the name of its style or else None."""
    networks = [ppo_run(runs, *run, greedy) for run in FITTED_RUNS for greedy in (True, False)]
    bases = [*networks[::2], make_agent("sleuth-v1"), make_agent("champion")]
    return [
        (22, "sleuth", "sleuth"),
        (3, "sleuth-v1", "sleuth-v1"),
        (3, "champion", "champion"),
        *[(1.4 if agent.greedy else 0.6, agent, "network") for agent in networks],
        *[(0.4, disturbed(agent, rng), "odd network") for agent in 2 * bases],
        (14, "gambler", "gambler"),
        (1, "reader", "gambler"),
        (1, "gambler-v1", "gambler"),
        (9, "bayesian", "bayesian"),
        (5, "logician", "logician"),
        (2, "notetaker", "notetaker"),
        (1, "random", "random"),
        (30, "stranger", None),
        (14, Improviser(), None),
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
            history = batch.history(row)[:READ_STEPS]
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

    descend(weights, loss_at, steps, rate=0.008)
    names = [*NAMED, *(f"style {number + 1}" for number in range(STYLES - len(NAMED)))]
    return Styles(names, to_numpy(weights))


def left_out(runs, rng):
    """Whole agents that the styles were not fitted on."""
    network = ppo_run(runs, "standard", 5)
    aimless = Improviser(5000)
    aimless.habits[:, : 2 * len(LIKINGS) + 3] = 0  # only its accusations say anything
    return [
        network,
        ppo_run(runs, "standard", 5, greedy=False),
        *[disturbed(network, rng) for _ in range(3)],
        *[odd_gambler(rng) for _ in range(2)],
        *[f"stranger:seed={2**40 + 4 * number}" for number in range(5)],  # plain `stranger` draws lower numbers
        *[Improviser(5001 + number) for number in range(7)],
        aimless,
    ]


def choose_priors(styles, agents, rng):
    """Maximise the likelihood of the agents' play by expectation-maximisation. Returns `whole` and `by_channel`."""
    episodes, _ = play_population([(1, agent, None) for agent in agents], 1200, rng)
    weights = {name: torch.from_numpy(each) for name, each in styles.weights.items()}
    batches = [examples_of(episodes[start : start + 200]) for start in range(0, len(episodes), 200)]
    logs = np.concatenate([log_ratios(weights, each).numpy() for each in batches]).astype(float)
    likelihoods = np.exp(logs - logs.max(2, keepdims=True))
    whole = (np.arange(STYLES) < len(NAMED)) / (2 * len(NAMED))
    by_channel = np.full(likelihoods.shape[1:], 1 / STYLES)
    for _ in range(30):
        as_whole = whole * likelihoods.prod(1)
        in_channel = by_channel * likelihoods
        as_mixed = (1 - whole.sum()) * in_channel.sum(2).prod(1)
        total = as_whole.sum(1) + as_mixed
        whole = (as_whole / total[:, None]).mean(0)
        counts = np.einsum("e,eck->ck", as_mixed / total, in_channel / in_channel.sum(2, keepdims=True))
        counts += 0.3 * counts.mean()  # the next stranger may have a style that none of these had
        by_channel = counts / counts.sum(1, keepdims=True)
    return whole, by_channel


def with_unreadable(share, styles, whole, by_channel, **tempering):
    """The population in which so much more of the prior goes to play that says nothing."""
    blank = np.eye(STYLES)[NAMED.index("unreadable")]
    whole = (1 - share) * whole + share * blank
    by_channel = (1 - share / 2) * by_channel + share / 2 * blank
    return Population(styles, whole, 1 - whole.sum(), by_channel, ALIKE, **tempering)


def gains_of(game, populations):
    """For each population, how far the envelope's log loss falls below the exact count's."""
    view, rng = game.view(0), np.random.default_rng(0)
    worlds = Worlds(*list_deals(game.rules.card_set, [evidence_of(view)], QUICK_DEALS, rng), QUICK_DEALS, rng)
    is_true = worlds.deals[:, ENVELOPE] == game.for_kernels()[0]["deal"]["cards"][0, ENVELOPE]
    if not is_true.any():  # a sample that misses the envelope tells no population from another
        return np.zeros(len(populations))
    counted = is_true.mean()
    script = script_of_view(view, worlds.deals[0])
    worlds.play_out(script, READ_STEPS)
    is_true = worlds.deals[:, ENVELOPE] == game.for_kernels()[0]["deal"]["cards"][0, ENVELOPE]
    rivals = range(1, game.rules.players)
    scores = score(script, sum(1 << seat for seat in rivals), populations[0].styles)
    seats = {seat: likelihoods_of(script, scores, worlds, seat, SMOOTHING) for seat in rivals}
    weights = [worlds.prior * Strangers(each, seats, worlds).likelihoods for each in populations]
    return np.log([each[is_true].sum() / each.sum() / counted for each in weights])


def tune(styles, runs, rng):
    """Choose the population that gains most on left-out agents, with a loss on any of them counted four times."""
    strangers = left_out(runs, rng)
    shipped = ["sleuth", "sleuth", "gambler", "gambler", "bayesian", "logician", "notetaker", "champion", "sleuth-v1"]
    priors = choose_priors(styles, [*strangers, *shipped, "random", *["stranger"] * 4, *[Improviser()] * 2], rng)
    settings = list(product((0.05, 0.15, 0.3), (0.7, 0.85, 1.0), (0.01, 0.06)))
    populations = [
        with_unreadable(share, styles, *priors, power=power, doubt=doubt) for share, power, doubt in settings
    ]
    gains = []
    for agent in strangers:
        games = [game for _, rules in VARIANTS[:2] for game in positions(rules, agent, 40, f"tuning {len(gains)}")]
        gains.append(np.mean([gains_of(game, populations) for game in games], axis=0))
    merits = np.where(np.array(gains) < 0, 4, 1) * np.minimum(
        gains, ENOUGH_GAIN + 0.3 * (np.array(gains) - ENOUGH_GAIN)
    )
    for setting, merit, by_agent in zip(settings, merits.mean(0), np.transpose(gains), strict=True):
        print(
            f"unreadable, power, doubt {setting}: {merit:.3f}; mean {by_agent.mean():.3f}, least {by_agent.min():.3f}"
        )
    return populations[merits.mean(0).argmax()]


def main(runs):
    rng = np.random.default_rng(0)
    styles = fit_styles(*play_population(population(runs, rng), GAMES, rng), STEPS, rng)
    tune(styles, runs, np.random.default_rng(1)).save(SHIPPED_FILE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
