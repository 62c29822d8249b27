"""Players with arbitrary habits, and positions to read, for fit_styles.py, reading.py and agents.py."""

import copy
import subprocess
import sys

import numpy as np
import torch

from cluedo_agents import make_agent
from cluedo_agents.arena.tables import deal_seeds, play_tables
from cluedo_agents.inference.readability import after_rounds
from cluedo_env import ArrayAgent, observation_slices
from cluedo_env.agents.interface import Seeded
from cluedo_env.encodings.encoding import Encoding

# The mean and the spread of an improviser's liking for a card that is: its own, seen elsewhere, ruled out, open,
# the likeliest of its kind, solved, named by it before, named by it last, and named last by a rival.
LIKINGS = np.array([(0, 2.5), (-2, 2), (-1.5, 1.5), (1, 0.5), (1, 1.5), (0.5, 2), (-0.5, 1.5), (0, 1), (0, 1)])
SHARPNESS = (0, 0.5, 1, 1, 1, 2, 4)
PLAYING_STRAIGHT = np.array([0, -3, -3, 3, 1, 0, -0.5, 0, 0])


class Improviser(ArrayAgent):
    """It likes each sort of card by a random amount: one way for questions, and another for rooms.

    Without a `style` it draws one for each game. Some ask or move wholly at random, and some mostly to mislead.
    """

    actions = "compact"
    stateless = True

    def __init__(self, style=None):
        self.style = style
        self.version = "improviser" if style is None else f"improviser {style}"
        self.habits = np.array([self.draw_habits(number) for number in (range(4096) if style is None else [style])])

    @staticmethod
    def draw_habits(style):
        rng = np.random.default_rng([style, 1])
        asking, moving = (rng.normal(*LIKINGS.T) * rng.choice(SHARPNESS) for _ in range(2))
        moving = asking if rng.random() < 0.4 else moving
        showing = rng.normal((1.5, 0.5, 0), 2) * rng.choice(SHARPNESS)
        threshold = min(rng.uniform(0.25, 1.5), 0.999)
        return [*asking, *moving, *showing, threshold, rng.uniform(1, 8), rng.normal(0, 2)]

    def check_rules(self, rules):
        self.rules = rules

    def act_arrays(self, observations, masks, luck, context):
        cards, rooms, rows = len(self.rules.cards), len(self.rules.card_set.rooms), len(masks)
        part = {name: observations[:, where] for name, where in observation_slices(rules=self.rules).items()}
        known, named, recent, shown = (
            part[key].reshape(rows, -1, cards) for key in ("known", "named", "recent", "shown")
        )
        habits = self.habits[context.seeds % len(self.habits)]
        asking, moving, showing, (threshold, haste, rolling) = np.split(habits.T, np.cumsum([9, 9, 3]))
        has_stalled = part["turn"][:, 0] > 0.7
        asking[:, has_stalled] = moving[:, has_stalled] = PLAYING_STRAIGHT[:, None]

        odds, seen = part["envelope"], part["seen"] > 0
        own = (known[:, 0] > 0) | (part["face_up"] > 0)
        kinds = np.split(odds, np.cumsum(self.rules.card_set.shape)[:-1], axis=1)
        relative = np.hstack([kind / kind.max(1, keepdims=True) for kind in kinds])
        is_open = (odds > 0) & (odds < 1)
        sorts = np.array(
            [
                *(own, seen & ~own, (odds == 0) & ~seen, is_open, relative * is_open, odds == 1),
                *(named[:, 0] > 0, recent[:, 0] >= 0.5, (recent[:, 1:] >= 0.5).any(1)),
            ]
        )
        to_ask = np.einsum("sr,src->rc", asking, sorts)
        to_visit = np.einsum("sr,src->rc", moving, sorts)[:, -rooms:]
        to_visit += haste[:, None] * (part["goal_now"] / 2 - part["goal_turns"])[:, :rooms]
        to_asker = (shown * part["active"][:, :, None]).sum(1)
        is_room = np.broadcast_to(np.arange(cards) >= cards - rooms, odds.shape)
        to_show = np.einsum("sr,src->rc", showing, np.array([to_asker, shown.any(1), is_room]))
        is_ready = part["best_odds"][:, 0] >= threshold

        logits = np.zeros(masks.shape)
        for number, action in enumerate(Encoding("compact").action_table(self.rules)):
            if action.kind == "suggest":
                logits[:, number] = to_ask[:, action.cards].sum(1)
            elif action.kind == "card":
                logits[:, number] = to_show[:, action.cards[0]]
            elif action.kind == "declare" or action.place == rooms:
                logits[:, number] = np.where(is_ready, 1000, -1000)
            elif action.kind == "go":
                logits[:, number] = to_visit[:, action.place]
            elif action.kind == "roll":
                logits[:, number] = to_visit.max(1) + rolling + 500 * is_ready
        logits[~masks] = -np.inf
        sums = np.exp(logits - logits.max(1, keepdims=True)).cumsum(1)
        return (sums > luck[:, None] * sums[:, -1:]).argmax(1)


def ppo_run(runs, preset, seed, greedy=True):
    """A default PPO run, which is trained if the folder does not have it."""
    folder = runs / f"{preset}-{seed}"
    if not folder.exists():
        command = ["train", "--preset", preset, "--seed", str(seed), "--out", str(folder)]
        subprocess.run([sys.executable, "-m", "cluedo_agents", *command], check=True)
    return make_agent(f"{folder}:greedy={greedy}")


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


def positions(rules, rival, count, stream):
    """Games of a logician in seat 0 against the rival: after 2, 3 or 4 rounds, or just before an earlier accusation."""
    seatings = np.ones((count, 1, rules.players), int)
    seatings[:, :, 0] = 0
    batch = play_tables(rules, ["logician", rival], seatings, deal_seeds(0, np.arange(count), stream)).batch
    return [after_rounds(batch.game(row), 2 + row % 3) for row in range(count)]


class Scripted(Seeded):
    """A logician with a habit of its own in asking. These serve only to test: no style was fitted or tuned on them."""

    stateless = True

    def __init__(self, habit):
        self.version = habit
        self.logician = make_agent("logician")

    def act(self, view):
        chances = self.logician.action_probabilities(view)
        action = self.generator.choice(list(chances), p=list(chances.values()))
        kind, *usual = view.describe(action).split()
        if kind != "suggest" or view.turn > 12 * view.rules.players:
            return action
        kinds = view.rules.card_set.kinds[: len(usual)]
        return view.action(" ".join(["suggest", *getattr(self, self.version)(view, kinds, usual)]))

    def pick(self, cards, among, otherwise):
        cards = [card for card in cards if card in among]
        return self.generator.choice(cards) if cards else otherwise

    def prober(self, view, kinds, usual):
        """It tests one card at a time, and fills the question with its own."""
        tested = len(view.seen) % len(kinds)
        return [usual[n] if n == tested else self.pick(cards, view.hand, usual[n]) for n, cards in enumerate(kinds)]

    def liar(self, view, kinds, usual):
        """Every other round it names only cards that it knows are not in the envelope."""
        known = [*view.hand, *view.seen] if view.turn // view.rules.players % 2 else []
        return [self.pick(cards, known, card) for cards, card in zip(kinds, usual, strict=True)]

    def hedger(self, view, kinds, usual):
        """It asks about the open cards that are least likely to be in the envelope."""
        odds = dict(zip(view.rules.cards, view.probabilities()["envelope"], strict=True))
        return [min(cards, key=lambda card: (odds[card] or 2, card)) for cards in kinds]

    def babbler(self, view, kinds, usual):
        """It names cards at random."""
        return [self.generator.choice(cards) for cards in kinds]


def never_met(runs):
    """By name, the agents on which nothing was fitted or tuned."""
    return {
        "PPO run, standard": ppo_run(runs, "standard", 6),
        "PPO run, speed-clue": ppo_run(runs, "speed-clue", 8),
        **{habit: Scripted(habit) for habit in ("prober", "liar", "hedger", "babbler")},
        **{f"stranger:seed={seed}": make_agent(f"stranger:seed={seed}") for seed in range(3, 32, 4)},
    }
