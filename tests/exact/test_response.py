"""The exact best response, against OpenSpiel's and against values that can be worked out by hand."""

import json
import random

import numpy as np
import pyspiel
import pytest
import torch
from open_spiel.python import policy as spiel_policy
from open_spiel.python.algorithms import best_response, expected_game_score, exploitability

from cluedo_agents import evaluate, exact_exploitability
from cluedo_agents.exact import tree as exact_tree
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.training.config import validate
from cluedo_env import ArrayAgent, CluedoError, Game, Rules
from cluedo_env.agents.instances import LocalInstances
from cluedo_env.agents.sampled import policy_of
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.openspiel import AgentPolicy
from support import ROOT

TINY, SHORT = Rules.preset("tiny"), Rules.preset("tiny", max_turns=2)


class Uniform:
    def act(self, view):
        return random.choice(view.legal_actions())

    def action_probabilities(self, view):
        legal = view.legal_actions()
        return dict.fromkeys(legal, 1 / len(legal))


class Quirky(Uniform):
    """Its odds depend on all that it knows, so merging two information states would show."""

    def action_probabilities(self, view):
        legal, rng = view.legal_actions(), random.Random(repr((view.hand, view.face_up, view.history())))
        weights = [rng.choice([0, 1, 5]) for _ in legal[1:]]
        return {action: weight / (1 + sum(weights)) for action, weight in zip(legal, [1, *weights], strict=True)}


class LastLegal:
    """It never accuses."""

    def act(self, view):
        return view.legal_actions()[-1]


def untrained_network():
    torch.manual_seed(0)
    env = {"preset": "tiny", "actions": "compact-accuse", "events": 8}
    design = validate({"env": env, "policy": {"network": "mlp"}}).design
    network = design.build().eval()
    for weight in network.parameters():
        weight.detach().add_(0.1 * torch.randn_like(weight))
    return NetworkAgent(network, design, greedy=False)


@pytest.mark.parametrize(("make", "turns"), [(Uniform, 3), (untrained_network, 2)])
def test_it_agrees_with_openspiel_on_tiny(make, turns):
    agent, game = make(), pyspiel.load_game("cluedo", {"preset": "tiny", "max_turns": turns})
    result = exact_exploitability(agent, game.rules)
    expected = exploitability.exploitability(game, AgentPolicy(game, agent))
    assert result["exploitability"] == pytest.approx(expected, abs=1e-5)
    assert expected > 0.03
    assert result["samples"] is None


@pytest.mark.parametrize(
    "changes",
    [
        {"edition": "1x2x2", "max_turns": 2},
        {"edition": "1x2x3", "max_turns": 2},  # a card lies face up
        {"edition": "1x2x3", "max_turns": 2, "leftovers": "dealt"},
        {"edition": "1x1x5", "max_turns": 2, "face_down": 2},
        {"edition": "1x1x4", "max_turns": 3, "face_down": 1},
        {"edition": "1x1x3", "max_turns": 3, "last_player_wins": False},
        {"edition": "1x1x3", "max_turns": 2, "board": "speed-clue", "last_player_wins": False},
        {"edition": "1x1x4", "max_turns": 2, "players": 3},
        {"edition": "1x2x3", "max_turns": 2, "players": 3, "answers": "all"},
    ],
    ids=str,
)
def test_each_seats_values_agree_with_openspiel_in_other_variants(changes):
    game = pyspiel.load_game("cluedo", {"preset": "tiny", **changes})
    result, policy = exact_exploitability(Quirky(), game.rules), AgentPolicy(game, Quirky())
    root, seats = game.new_initial_state(), range(game.num_players())
    best = [best_response.BestResponsePolicy(game, seat, policy, root).value(root) for seat in seats]
    own = expected_game_score.policy_value(root, [policy] * len(seats))
    assert result["best_response_values"] == pytest.approx(best)
    assert result["agent_values"] == pytest.approx(own)
    assert result["nash_conv"] == pytest.approx(sum(best) - sum(own))
    assert result["exploitability"] == pytest.approx(result["nash_conv"] / len(seats))


@pytest.mark.parametrize(
    "changes",
    [
        {"edition": "1x1x4", "max_turns": 2, "players": 3},
        {"edition": "1x1x4", "max_turns": 2, "players": 3, "actions": "compact"},
        {"edition": "1x1x3", "max_turns": 3, "actions": "compact-accuse"},
    ],
    ids=str,
)
def test_an_openspiel_policy_has_openspiels_nash_conv(changes):
    game = pyspiel.load_game("cluedo", {"preset": "tiny", **changes})
    policy = spiel_policy.TabularPolicy(game).copy_with_noise(1.0, 2.0, np.random.RandomState(0))
    assert exact_exploitability(policy)["nash_conv"] == pytest.approx(exploitability.nash_conv(game, policy))
    with pytest.raises(CluedoError, match="other rules"):
        exact_exploitability(policy, TINY)


def test_a_policy_of_openspiels_cpp_needs_its_game():
    game = pyspiel.load_game("cluedo(preset=tiny,edition=1x1x3,max_turns=2)")
    (solver := pyspiel.CFRPlusSolver(game)).evaluate_and_update_policy()
    policy = solver.average_policy()
    assert exact_exploitability(policy, game)["nash_conv"] == pytest.approx(pyspiel.nash_conv(game, policy))
    with pytest.raises(CluedoError, match="give its game"):
        exact_exploitability(policy)


def test_the_values_against_an_agent_that_never_accuses():
    # Each seat has one turn and three rooms to choose from. A guess wins 1/3 and loses 2/3, so a draw is worth more.
    result = exact_exploitability(LastLegal(), SHORT)
    assert result["highest_win_rate"] == pytest.approx(1 / 3)
    assert result["best_response_values"] == result["agent_values"] == [0, 0]
    assert result["best_response_win_rate"] == result["agent_win_rate"] == 0


def test_a_compiled_agents_wins_are_those_of_the_arena():
    exact = exact_exploitability("logician", TINY)
    low, high = evaluate("logician", "logician", TINY, 20_000, 0)["interval"]
    assert low - 0.005 < exact["agent_win_rate"] < high + 0.005
    assert exact["samples"] is exact["held_out_exploitability"] is None


class RandomInPython:
    def reset(self, seat, rng):
        self.seat, self.rng = seat, rng

    def act(self, view):
        legal = view.legal_actions()
        return legal[int(self.rng.random() * len(legal))]


class RandomInArrays(ArrayAgent):
    def act_arrays(self, observations, masks, luck):
        return (masks.cumsum(1) > (luck * masks.sum(1))[:, None]).argmax(1)


@pytest.mark.parametrize(("kind", "error"), [(RandomInPython, 0.04), (RandomInArrays, 0.005)])
def test_samples_estimate_a_random_policy(kind, error):
    rules = Rules.preset("tiny", edition="1x1x3", max_turns=2)
    sampled, given = exact_exploitability(kind(), rules, samples=400), exact_exploitability(Uniform(), rules)
    assert sampled["exploitability"] == pytest.approx(given["exploitability"], abs=error)
    assert sampled["agent_win_rate"] == pytest.approx(given["agent_win_rate"], abs=error)


def test_samples_follow_from_the_seed():
    first, again, other = (exact_exploitability(RandomInPython(), SHORT, samples=4, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first["agent_values"] != other["agent_values"]


def test_fresh_samples_show_how_much_of_an_estimate_is_noise():
    rules = Rules.preset("tiny", max_turns=3)
    sampled, given = exact_exploitability(RandomInPython(), rules, samples=2), exact_exploitability(Uniform(), rules)
    assert sampled["held_out_exploitability"] < given["exploitability"] < sampled["exploitability"]


class CountsItsDecisions:
    """Plays its last legal action, and from its second decision on its first."""

    decisions = 0

    def act(self, view):
        self.decisions += 1
        return view.legal_actions()[-1 if self.decisions == 1 else 0]


class DrawsAPlan:
    """Plays its first legal action all through a game, or its last."""

    def reset(self, seat, rng):
        self.plan = -rng.integers(2)

    def act(self, view):
        return view.legal_actions()[self.plan]


def has_decided(view):
    return any(event.seat == view.seat for event in view.history())


def test_an_agent_with_a_memory_is_measured_with_that_memory():
    same = Uniform()
    same.action_probabilities = lambda view: {view.legal_actions()[0 if has_decided(view) else -1]: 1}
    found, expected = (exact_exploitability(agent, SHORT, samples=2) for agent in (CountsItsDecisions(), same))
    assert found["best_response_values"] == expected["best_response_values"]
    assert found["agent_values"] == expected["agent_values"]


def test_a_memory_that_began_by_chance_agrees_with_the_seats_earlier_play():
    policy = policy_of(LocalInstances(DrawsAPlan(), None))
    for plan in (0, -1):
        game = Game(Rules(board="speed-clue"), 0, first=0)
        game.apply(game.legal_actions()[plan])
        while game.to_move != 0:
            game.apply(game.legal_actions()[0])
        assert len(game.legal_actions()) > 1
        assert policy.action_probabilities(game.view(0)) == {game.legal_actions()[plan]: 1}


@pytest.mark.parametrize(
    ("odds", "message"),
    [
        (lambda legal: {legal[0]: 0.5}, "sum to 1"),
        (lambda legal: {legal[0]: 1.5, legal[1]: -0.5}, "sum to 1"),
        (lambda legal: {legal[0]: np.nan}, "sum to 1"),
        (lambda legal: {"pass": 1}, "'pass' where that is not legal"),
        (lambda legal: legal[99], "IndexError"),
    ],
)
def test_a_faulty_agent_is_named(odds, message):
    agent = Uniform()
    agent.action_probabilities = lambda view: odds(view.legal_actions())
    with pytest.raises(CluedoError, match=message):
        exact_exploitability(agent, SHORT)


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        (Rules(), "a board"),
        (Rules.preset("speed-clue", players=2), "deals"),
        (Rules.preset("tiny", max_turns=5000), r"over 10\^3496 nodes"),
        (Rules.preset("small", max_turns=5), r"about [\d,]+ nodes"),
    ],
)
def test_a_large_tree_is_refused_before_it_is_walked(rules, reason, monkeypatch):
    monkeypatch.delattr(exact_tree, "_information_states")
    assert not exact_tree.is_solvable(rules)
    with pytest.raises(CluedoError, match=reason):
        exact_exploitability("gambler", rules)


def test_the_size_is_estimated_well():
    rules = Rules.preset("small", max_turns=3)
    tree = exact_tree.build_tree(rules, Encoding())
    assert tree.deals == 72
    assert exact_tree.estimated_nodes(tree.walker) == pytest.approx(tree.nodes, rel=0.2)


def test_progress_rises_to_the_total():
    heard = []
    total = exact_exploitability("gambler", TINY, lambda *pair: heard.append(pair))["tree"]["information_states"]
    assert heard == sorted(heard)
    assert heard[0] < heard[-1] == (total, total)


def test_the_command_writes_what_the_stored_sample_has(cluedo, tmp_path):
    stored = json.loads((ROOT / "tests/data/exploit-1/exact.json").read_text())
    printed = cluedo("exploit", "gambler-v1", "--preset", "tiny", "--exact", "--json", "result.json").out
    written = json.loads((tmp_path / "result.json").read_text())
    assert written.keys() >= stored.keys()
    assert (written["format"], written["tree"]) == (stored["format"], stored["tree"])
    assert f"{written['exploitability']:.4f}" in printed


def test_the_command_solves_a_game_for_three(cluedo):
    printed = cluedo("exploit", "logician", "--preset", "tiny", "--players", 3, "--max-turns", 3, "--exact").out
    expected = exact_exploitability("logician", Rules.preset("tiny", players=3, max_turns=3))["nash_conv"]
    assert f"NashConv {expected:.4f}" in printed


def test_the_command_refuses_a_style_that_is_drawn_for_each_game(refused):
    assert "stranger:seed=N" in refused("exploit", "stranger", "--preset", "tiny", "--exact")


def test_the_command_destroys_no_file(cluedo, refused, tmp_path):
    for agent in ("random", "logician"):
        cluedo("exploit", agent, "--preset", "tiny", "--exact", "--json", "result.json")
    assert json.loads((tmp_path / "result.1.json").read_text())["agent"].startswith("random")


def test_the_command_refuses_the_standard_game(refused):
    assert "--preset tiny" in refused("exploit", "gambler", "--exact")
