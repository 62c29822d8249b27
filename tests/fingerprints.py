"""Digests of how the game and the agents behave, through the public interface alone.

`python tests/fingerprints.py FILE [GROUP ...]` records them. A release's files are recorded once, from its own code.
"""

import hashlib
import itertools
import json
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

from cluedo_agents import evaluate, make_agent
from cluedo_env import Game, Games, Rules, aec_env, view_as_text

BOARDS = ("mansion-2012", "classic-1949")
SPACES = ("full", "compact", "compact-accuse")
HEURISTICS = ("random", "notetaker", "logician", "bayesian", "gambler", "reader")
# These compare sums of floats, so a near tie may fall the other way on another processor.
NEAR_TIES = ("search:rollouts=24", "champion", "champion:greedy=false")
TABLES = [
    {"players": players, "board": board, "bonus_cards": bonus}
    for players, board, bonus in itertools.product(range(2, 7), BOARDS, (False, True))
    if players > 2 or not bonus
]


class Digest:
    def __init__(self):
        self.hash = hashlib.sha256()

    def add(self, *values):
        for value in values:
            if isinstance(value, np.ndarray):
                # A prime scale keeps the usual fractions away from the edges of rounding.
                self.hash.update(np.rint(value.astype(float) * 997).astype("<i4").tobytes())
            else:
                self.hash.update(json.dumps(value, default=str).encode())
        return self

    def __str__(self):
        return self.hash.hexdigest()[:12]


def picks(masks, step):
    """One legal action for each mask, with no generator whose stream could change."""
    masks = np.atleast_2d(masks).astype(bool)
    nth = ((step + 1) * 2654435761 + np.arange(len(masks)) * 40503 >> 7) % masks.sum(axis=1)
    return (masks.cumsum(axis=1) > nth[:, None]).argmax(axis=1)


def lively(view, step):
    """An action that seeks rooms and seldom accuses, so that evidence piles up."""
    mask = view.action_mask("compact")
    mask[9] &= mask.sum() == 1 or step % 13 == 0
    return view.expand(int(picks(mask, step)[0]))


def vector(board, bonus, actions, beliefs, opponents="logician", steps=70):
    players = [3, 4, 5, 6] if bonus else [2, 3, 4, 5, 6]
    keywords = {"board": board, "bonus_cards": bonus, "actions": actions, "beliefs": beliefs, "max_turns": 70}
    envs = gymnasium.make_vec("Cluedo-v0", 20, players=players, opponents=opponents, shaping=True, **keywords)
    observations, info = envs.reset(seed=5)
    digest = Digest().add(observations, [envs.describe(n) for n in range(envs.single_action_space.n)])
    for step in range(steps):
        *arrays, info = envs.step(picks(info["action_mask"], step))
        digest.add(*arrays, info["action_mask"], info["won"], envs.state())
        digest.add(*(last for last in info.get("final_obs", ()) if last is not None))
    return str(digest)


def single(actions):
    env = gymnasium.make("Cluedo-v0", actions=actions, opponents={"gambler": 1, "random": 1})
    observation, info = env.reset(seed=3)
    digest = Digest().add(observation)
    for step in range(150):
        observation, reward, terminated, truncated, info = env.step(picks(info["action_mask"], step)[0])
        digest.add(observation, reward, terminated, truncated, info["action_mask"], info.get("won"))
        if terminated or truncated:
            info = env.reset()[1]
    return str(digest)


def games(table):
    digest = Digest()
    for actions, beliefs in itertools.product(SPACES, (True, False)):
        batch = Games(Rules(**table, max_turns=25), 4, 7, actions=actions, beliefs=beliefs)
        for step in range(90):
            digest.add(batch.to_move, batch.observations, batch.masks)
            digest.add(batch.step(picks(batch.masks, step)), batch.done, batch.truncated)
    return str(digest)


def game(table):
    played, digest = Game(Rules(**table, max_turns=40), 11), Digest()
    for step in itertools.count():
        view = played.view(step % table["players"])
        digest.add(played.to_move, played.legal_actions(), view.phase, view.seen, view.places, view.question)
        if step % 12 == 0 or played.is_over:
            odds, world = view.probabilities(), view.sample_game(step).record()
            digest.add(view.deal_count(), view.envelopes(), *odds.values(), view.sample_deal(step), world)
            digest.add(view.history(), view_as_text(view), view_as_text(view, "fi", beliefs=False, last=5))
        if played.is_over:
            return str(digest.add(played.record(), played.outcome, played.winner, played.history()))
        played.apply(lively(played.view(played.to_move), step))


def pettingzoo(table, actions):
    env, digest = aec_env(**table, actions=actions, max_turns=12), Digest()
    for seed in (2, None):
        env.reset(seed=seed)
        for step, agent in enumerate(env.agent_iter()):
            seen, reward, terminated, truncated, _ = env.last()
            digest.add(agent, seen["observation"], seen["action_mask"], reward, terminated, truncated)
            env.step(None if terminated or truncated else picks(seen["action_mask"], step)[0])
    return str(digest)


def openspiel(table):
    import pyspiel

    import cluedo_env.openspiel  # noqa: F401 - registers the game

    spiel, digest = pyspiel.load_game("cluedo", table | {"max_turns": 14}), Digest()
    state = spiel.new_initial_state()
    digest.add(spiel.num_distinct_actions(), spiel.max_chance_outcomes(), spiel.max_game_length())
    for step in itertools.count():
        seat, legal = step % table["players"], state.legal_actions()
        digest.add(int(state.current_player()), legal, state.returns(), str(state))
        digest.add(state.information_state_string(seat), state.observation_string(seat))
        digest.add(np.array(state.observation_tensor(seat)))
        if state.is_terminal():
            return str(digest)
        if state.is_chance_node():
            digest.add(np.array(state.chance_outcomes()))
        action = legal[picks(np.ones(len(legal)), step)[0]]
        digest.add(state.action_to_string(action))
        state.apply_action(action)


def arena(name, tables, deals):
    """A digest for each game of the agent against gamblers."""
    digests = []

    def keep(first, played):
        for row in range(len(played.winners)):
            digests.append(str(Digest().add(played.record(row, [])["actions"]))[:6])

    for table in tables:
        evaluate(name, "gambler", Rules(**table), deals, seed=9, on_played=keep)
    return digests


def act(name):
    """What the agent plays, through `act`, in positions that no agent had a part in."""
    agent, actions = make_agent(name), []
    for seed, table in enumerate(TABLES):
        played = Game(Rules(**table), seed)
        for step in range(70):
            if not played.is_over:
                view = played.view(played.to_move)
                if step % 5 == seed % 5:
                    agent.reset(view.seat, np.random.default_rng(step))
                    actions.append(int(agent.act(view)))
                played.apply(lively(view, step))
    return actions


def title(table):
    return f"{table['players']} {table['board']}{' bonus' * table['bonus_cards']}"


EXACT = {
    "vector": {
        " ".join(map(str, each)): partial(vector, *each)
        for each in itertools.product(BOARDS, (False, True), SPACES, (True, False))
    },
    "single": {actions: partial(single, actions) for actions in SPACES},
    "games": {title(table): partial(games, table) for table in TABLES},
    "game": {title(table): partial(game, table) for table in TABLES},
    "pettingzoo": {title(table): partial(pettingzoo, table, SPACES[n % 3]) for n, table in enumerate(TABLES)},
    "openspiel": {title(table): partial(openspiel, table) for table in TABLES},
    "heuristics": {name: lambda name=name: str(Digest().add(arena(name, TABLES, 6))) for name in HEURISTICS},
}
"""Each gives one digest."""

MOSTLY = {
    "near ties": {name: partial(arena, name, TABLES[::3], 2) for name in NEAR_TIES},
    "act": {name: partial(act, name) for name in (*HEURISTICS, *NEAR_TIES)},
}
"""Each gives a list, of which a few items may differ."""


if __name__ == "__main__":
    groups = {group: cases for group, cases in (EXACT | MOSTLY).items() if group in sys.argv[2:] or not sys.argv[2:]}
    lines = [
        f" {json.dumps(f'{group}: {name}')}: {json.dumps(measure())}"
        for group, cases in groups.items()
        for name, measure in cases.items()
    ]
    Path(sys.argv[1]).write_text("{\n" + ",\n".join(lines) + "\n}\n")
