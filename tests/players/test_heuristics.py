from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import binom

from cluedo_agents import evaluate, make_agent
from cluedo_agents.arena import behaviour
from cluedo_agents.arena.tables import play_tables
from cluedo_agents.registry import is_harmless
from cluedo_env import CluedoError, Game, IllegalActionError, Policy, Rules
from cluedo_env.batch.batch import Batch
from cluedo_env.batch.policies import action_probabilities
from random_variants import random_rules
from support import VARIANTS, position, variant_id

LADDER = ["random", "notetaker", "logician", "bayesian", "gambler"]
POLICIES = [*LADDER, "reader", "stranger", *(f"stranger:seed={seed}" for seed in (0, 3, 5, 7))]
BLUFFER = 26  # it names two cards of its own in most questions, and sits on solutions
COMPILED = [*LADDER, "reader", "stranger", "search:rollouts=12", "search:rollouts=6,policy=logician"]


@pytest.mark.parametrize(("weaker", "stronger"), list(pairwise(LADDER)))
def test_each_heuristic_beats_three_of_the_one_before(weaker, stronger):
    assert evaluate(stronger, weaker, deals=800)["interval"][0] > 0.25


def test_the_reader_gains_on_those_who_never_bluff():
    reader, gambler = (evaluate(name, "logician", deals=1500)["win_rate"] for name in ("reader", "gambler"))
    assert reader > gambler


@pytest.mark.parametrize("rules", VARIANTS, ids=variant_id)
def test_deducers_finish_their_games(rules):
    for name in COMPILED[1:6]:
        result = evaluate(name, name, rules, deals=8)
        assert (result["truncated"], result["unsolved"]) == (0, 0), name


def conduct(name, deals=100):
    played = play_tables(Rules(), [name], np.zeros((deals, 1, 4), int), np.arange(deals))
    return behaviour.summarise(behaviour.measure(played.batch).sum(axis=(0, 1)))


def test_each_plays_as_its_name_says():
    assert conduct("logician")["bluffs"] == 0 < conduct("gambler")["bluffs"]
    for name in ("notetaker", "logician", "bayesian", "gambler:threshold=1"):
        assert conduct(name)["certain_when_accusing"] == 1
    assert conduct("gambler:threshold=0.1")["wrong_accusations"] > conduct("gambler:threshold=0.6")["wrong_accusations"]


@pytest.mark.parametrize("name", [*COMPILED, "champion"])
def test_an_agent_plays_legally_and_the_same_whatever_the_hidden_cards(name):
    agent = make_agent(name)
    for seed, rules in enumerate(VARIANTS * 2):
        game = position(rules, seed, 7 + 2 * seed)
        if not game.is_over:
            seat, actions = game.to_move, []
            for world in (game, game.view(seat).sample_game(seed)):
                agent.reset(seat, np.random.default_rng(seed))
                actions.append(agent.act(world.view(seat)))
            assert actions[0] == actions[1]
            assert actions[0] in game.legal_actions()


def test_an_agent_refuses_a_view_with_nothing_to_decide():
    with pytest.raises(IllegalActionError, match="nothing to decide"):
        make_agent("gambler").act(Game(first=0).view(1))


@pytest.mark.parametrize(
    ("name", "version"),
    [
        (" Gambler : threshold = 0.3 ", "gambler-v2:threshold=0.3"),
        ("Gambler-v1:threshold=0.3", "gambler-v1:threshold=0.3"),
        ("gambler:suspicion=0,deadline=0", "gambler-v1"),
        ("reader-v1:deadline=1", "reader-v2:deadline=1,suspicion=0"),
        ("search:policy=reader,rollouts=5", "search-v2:rollouts=5,policy=reader"),
        ("search-v1", "search-v2:policy=gambler-v1"),
        ("stranger:seed=7", "stranger-v1:seed=7"),
    ],
)
def test_a_version_is_a_name_for_the_same_agent(name, version):
    assert make_agent(name).version == make_agent(version).version == version


@pytest.mark.parametrize("name", [*POLICIES, "sleuth"])
def test_a_policy_plays_by_the_probabilities_that_it_gives(name):
    agent, draws = make_agent(name), 20 if name == "sleuth" else 150
    assert isinstance(agent, Policy)
    for seed in range(10):
        game = position(random_rules(seed) if seed % 2 else Rules(), seed, 3 * seed)
        if game.is_over:
            continue
        view = game.view(game.to_move)
        agent.reset(view.seat, np.random.default_rng(seed))
        chances = agent.action_probabilities(view)
        assert list(chances) == view.legal_actions()
        assert sum(chances.values()) == pytest.approx(1)
        played = Counter(agent.act(view) for _ in range(draws))
        assert all(chances[action] > 0 for action in played)
        for action, chance in chances.items():
            assert (
                binom.sf(played[action] - 1, draws, min(chance, 1))
                > 1e-6
                < binom.cdf(played[action], draws, min(chance, 1))
            )
        if name != "stranger":
            batch = Batch(game.rules, [game.rules.players])
            batch.load(*game.for_kernels())
            in_batch = action_probabilities(agent, batch, batch.rows)[0]
            assert in_batch[list(chances)] == pytest.approx(list(chances.values()), abs=1e-6)


def test_an_agent_that_searches_is_no_policy():
    assert not any(isinstance(make_agent(name), Policy) for name in ("search", "sleuth:search=4"))


def test_a_policy_of_the_users_needs_only_its_probabilities():
    class Last(Policy):
        def action_probabilities(self, view):
            return {view.legal_actions()[-1]: 1.0}

    view = Game(first=0).view(0)
    assert Last().act(view) == view.legal_actions()[-1]
    assert evaluate(Last(), "random", Rules.preset("tiny"), deals=2, isolate=False)["forfeits"]["agent"] == 0


@pytest.mark.parametrize("name", ["gambler", "reader"])
def test_the_gamblers_are_sound_against_bluffers(name):
    rules, bluffer = Rules.preset("speed-clue"), f"stranger:seed={BLUFFER}"
    wrong = []
    for version in (f"{name}-v1", name):
        played = play_tables(rules, [version, bluffer], np.tile([0, 1, 1, 1], (300, 1, 1)), np.arange(300))
        wrong.append((played.batch.states["table"]["out"] & 1).mean())
    assert wrong[1] < 0.35 < 0.6 < wrong[0]


@pytest.mark.parametrize("name", ["gambler", "reader"])
def test_the_gamblers_accuse_before_the_turn_limit(name):
    rules = Rules.preset("tiny")
    assert (
        evaluate(name, name, rules, deals=50)["truncated"] == 0 < evaluate(*[f"{name}-v1"] * 2, rules, 50)["truncated"]
    )


def test_strangers_differ_and_finish_their_games():
    bluffs = [conduct(f"stranger:seed={seed}", 10)["bluffs"] for seed in range(12)]
    assert min(bluffs) < 0.3 < 0.8 < max(bluffs)
    assert evaluate("stranger", "stranger", deals=100)["truncated"] == 0


def test_a_stranger_keeps_its_style_through_a_game_and_changes_it_for_the_next():
    agent, view, found = make_agent("stranger"), Game(Rules.preset("speed-clue"), 0, first=0).view(0), set()
    for seed in range(8):
        agent.reset(0, np.random.default_rng(seed))
        chances = agent.action_probabilities(view)
        agent.act(view)
        assert agent.action_probabilities(view) == chances
        found.add(tuple(chances.values()))
    assert len(found) > 4


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gamblr", "did you mean 'gambler'"),
        ("gambler:treshold=0.3", "did you mean 'threshold'"),
        ("gambler:threshold=2", "from 0 to 1"),
        ("gambler:0.3", "write them like"),
        ("logician:threshold=0.3", "unknown key"),
        ("gambler-v3", "did you mean"),
        ("runs/none", "no run folder"),
        ("no_such_module:Agent", "No module named"),
        ("collections:Counter", "no act"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(CluedoError, match=message):
        make_agent(name)


@pytest.mark.parametrize("seed", range(12))
def test_every_heuristic_plays_any_variant_legally(seed):
    rules = random_rules(seed)
    agents = [make_agent(COMPILED[(seed + seat) % len(COMPILED)]) for seat in range(rules.players)]
    game = Game(rules, seed)
    while not game.is_over and game.turn < 40:
        game.apply(agents[game.to_move].act(game.view(game.to_move)))  # an illegal action would raise
    assert game.turn > 0


@pytest.mark.parametrize("preset", ["speed-clue", "large"])
def test_the_ladder_holds_without_a_board(preset):
    for weaker, stronger in [("random", "notetaker"), ("notetaker", "logician"), ("logician", "gambler")]:
        result = evaluate(stronger, weaker, Rules.preset(preset), deals=60)
        assert result["interval"][0] > 0.25
        assert result["truncated"] == 0


@pytest.mark.parametrize("name", ["process:command=x", "llm:function=m:f", "llm:model=m,url=u", "run:Trust=true"])
def test_a_file_of_the_same_name_does_not_make_code_harmless(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in (name, "run", "llm"):
        (tmp_path / folder).mkdir()
    assert not is_harmless(name)
    assert all(map(is_harmless, ["gambler-v1:threshold=0.3", "run", "run:greedy=false"]))
