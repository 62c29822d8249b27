import itertools
import pickle
import re
import runpy
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms import (
    evaluate_bots,
    expected_game_score,
    exploitability,
    generate_playthrough,
    ismcts,
    mcts,
)
from open_spiel.python.observation import make_observation

from cluedo_env import CluedoError, Game, IllegalActionError, Rules
from cluedo_env.openspiel import AgentBot, AgentPolicy
from cluedo_env.variant.rules import PRESETS
from support import ROOT

UNEQUAL = {"players": 4, "leftovers": "dealt"}
WITH_A_ROW = {"preset": "small", "edition": "2x2x4", "face_down": 2, "leftovers": "dealt", "board": "speed-clue"}


def load(**parameters):
    return pyspiel.load_game("cluedo", parameters)


def chance(state, rng):
    outcomes, odds = zip(*state.chance_outcomes(), strict=True)
    return rng.choice(outcomes, p=odds)


def dealt(game, seed=0):
    state, rng = game.new_initial_state(), np.random.default_rng(seed)
    while state.is_chance_node():
        state.apply_action(chance(state, rng))
    return state


def play(state, *texts):
    for text in texts:
        state.apply_action(state.string_to_action(text))
    return state


def walk(state, odds=1.0, dealing_only=False):
    yield state, odds
    if state.is_chance_node():
        for outcome, share in state.chance_outcomes():
            yield from walk(state.child(outcome), odds * share, dealing_only)
    elif not dealing_only:
        for action in state.legal_actions():
            yield from walk(state.child(action), odds)


@pytest.mark.parametrize(
    "table",
    [
        {"players": 2, "max_turns": 10},
        {"players": 4, "bonus_cards": True, "max_turns": 10},
        {"players": 6, "board": "classic-1949", "max_turns": 8, "answers": "all", "summon": False},
        {"bonus_cards": True, "actions": "compact", "beliefs": False, "events": 4, "max_turns": 8, **UNEQUAL},
        {"preset": "tiny", "actions": "compact-accuse"},
        WITH_A_ROW,
        *({"preset": name} | ({} if name in ("tiny", "small") else {"max_turns": 8}) for name in PRESETS),
    ],
    ids=str,
)
def test_random_simulation(table):
    pyspiel.random_sim_test(load(**table), 2, serialize=True, verbose=False)


@pytest.mark.parametrize(
    ("table", "deals"),
    [
        ({"preset": "tiny"}, 5 * 6),
        ({"preset": "small"}, 12 * 6),
        ({"preset": "tiny", "edition": "1x2x5", "players": 3}, 10 * 5 * 4 * 3),
        ({"preset": "tiny", "edition": "1x2x5", "players": 3, "leftovers": "dealt"}, 10 * 10 * 3),
        ({"preset": "tiny", "edition": "1x1x6", "face_down": 2, "leftovers": "dealt"}, 6 * 10 * 3 * 2),
    ],
    ids=str,
)
def test_without_a_board_each_deal_comes_once_at_equal_odds_and_seat_0_begins(table, deals):
    nodes = walk(load(**table).new_initial_state(), dealing_only=True)
    leaves = [(state, odds) for state, odds in nodes if not state.is_chance_node()]
    assert len(leaves) == len({state.game().deal for state, _ in leaves}) == deals
    assert [odds for _, odds in leaves] == pytest.approx([1 / deals] * deals)
    assert len({(state.current_player(), len(state.history())) for state, _ in leaves}) == 1
    assert leaves[0][0].current_player() == 0


def test_on_a_board_the_longer_hands_follow_the_first_seat():
    games = [dealt(load(**UNEQUAL), seed).game() for seed in range(12)]
    assert {game.first for game in games} == {0, 1, 2, 3}
    assert all([len(game.deal.hands[(game.first + n) % 4]) for n in range(4)] == [5, 5, 4, 4] for game in games)


def test_returns_are_zero_sum_where_the_last_of_two_wins():
    game = load(preset="tiny")
    assert (game.get_type().utility, game.utility_sum()) == (pyspiel.GameType.Utility.ZERO_SUM, 0)
    start = dealt(game)
    envelope, hands = start.game().deal.envelope, start.game().deal.hands
    right, wrong = " ".join(envelope), " ".join([*envelope[:2], hands[0][0]])
    assert play(start.clone(), "accuse", f"accuse {right}").returns() == [1, -1]
    assert play(start.clone(), "accuse", f"accuse {wrong}").returns() == [-1, 1]
    assert play(start.clone(), *[f"suggest {right}"] * 4).returns() == [0, 0]
    assert start.history() == dealt(game).history()
    for other in (load(preset="tiny", last_player_wins=False), load(preset="tiny", players=3), load(players=2)):
        assert (other.get_type().utility, other.min_utility()) == (pyspiel.GameType.Utility.GENERAL_SUM, 0)


@pytest.mark.parametrize(
    "given",
    [{}, {"players": 4}, {"max_turns": 600}, {"last_player_wins": False}, {"face_down": 4, "edition": "3x3x4"}],
    ids=str,
)
def test_exactly_the_given_parameters_override_a_preset_also_after_reloading(given):
    game = load(preset="small", actions="compact", **given)
    state = dealt(game)
    reloaded = [
        pyspiel.load_game(str(game)),
        pyspiel.load_game("cluedo", game.get_parameters()),
        pickle.loads(pickle.dumps(game)),
        pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))[0],
    ]
    for each in (game, *reloaded):
        assert each.rules == Rules.preset("small", **given)
        assert each.num_distinct_actions() == game.num_distinct_actions() < load(preset="large").num_distinct_actions()
    assert game.get_parameters()["players"] == game.num_players()


def test_a_default_value_overrides_a_preset_in_a_games_string():
    rules = pyspiel.load_game(
        "cluedo(preset=speed-clue,leftovers=face_up,board=mansion-2012,edition=mansion-2012)"
    ).rules
    assert rules == Rules()
    assert str(load()) == "cluedo(board=mansion-2012,bonus_cards=False,deck=house-deck,max_turns=600,players=4)"


def test_a_state_serialises_without_the_tree_that_was_walked():
    game = load(preset="tiny", max_turns=1)
    state = dealt(game)
    state.apply_action(state.legal_actions()[-1])
    size = len(state.serialize())
    assert sum(1 for _ in walk(game.new_initial_state())) > 400
    assert len(state.serialize()) == size
    assert str(game.deserialize_state(state.serialize())) == str(state)


def test_an_illegal_action_changes_nothing():
    for state in (load(preset="tiny").new_initial_state(), dealt(load(preset="tiny")), dealt(load(actions="compact"))):
        before = str(state), state.history()
        with pytest.raises(IllegalActionError):
            state.apply_action(next(n for n in itertools.count() if n not in state.legal_actions()))
        assert (str(state), state.history()) == before


@pytest.mark.parametrize(
    ("table", "games"),
    [
        (WITH_A_ROW, 100),
        ({"preset": "small", "players": 3, "answers": "all"}, 60),
        ({"players": 2, "max_turns": 6, "beliefs": False, "tallies": False}, 6),
        ({"players": 3, "max_turns": 6, "beliefs": False, "actions": "compact", "bonus_cards": True}, 6),
    ],
    ids=str,
)
def test_the_information_state_tensor_tells_apart_exactly_what_the_string_does(table, games):
    game, rng, pairs = load(**table), np.random.default_rng(0), set()
    for seed in range(games):
        state = dealt(game, seed % (games // 3))
        while not state.is_terminal():
            options = [state.child(action) for action in rng.permutation(state.legal_actions())[:2]]
            for state, seat in itertools.product(options, (0, 1)):
                tensor = np.float32(state.information_state_tensor(seat)).tobytes()
                pairs.add((state.information_state_string(seat), tensor))
    assert len(pairs) == len({text for text, _ in pairs}) == len({tensor for _, tensor in pairs}) > 300
    assert any(re.search(r"peek \d: ", text) for text, _ in pairs) == (game.num_players() == 2)


def test_the_flags_say_who_asked_and_showed_what():
    state = dealt(game := load(preset="tiny"))
    held = state.view(1).hand[0]
    play(state, f"suggest plum rope {held}", f"show {held}")
    parts = make_observation(game, pyspiel.IIGObservationType(perfect_recall=True))
    parts.set_from(state, 0)
    flags, card = {name: np.argwhere(part).tolist() for name, part in parts.dict.items()}, game.rules.cards.index
    assert flags == {
        "seat": [[0]],
        "hand": [[card(each)] for each in state.view(0).hand],
        "face_up": [],
        "kind": [[0, 0], [1, 1]],
        "actor": [[0, 0], [1, 1]],
        "cards": [[0, 0], [0, 1], [0, card(held)], [1, card(held)]],
        "other": [[0, 1], [1, 0]],
        "right": [],
    }
    assert state.information_state_tensor() == pyspiel.State.information_state_tensor(state, 1) != parts.tensor.tolist()


@pytest.mark.parametrize("table", [{}, {"preset": "tiny"}, {"preset": "large"}], ids=str)
def test_the_rl_environment_gives_information_states_in_every_game(table):
    game = load(**table)
    env = rl_environment.Environment(game, observation_type=rl_environment.ObservationType.INFORMATION_STATE)
    step = env.reset()
    step = env.step(step.observations["legal_actions"][step.current_player()][-1:])
    tensors = np.array(step.observations["info_state"])
    assert tensors.shape == (game.num_players(), game.information_state_tensor_size())
    assert abs(tensors).max() == 1


def test_every_rule_is_a_parameter():
    rules = pyspiel.load_game("cluedo(answers=all,summon=False,preset=standard)").rules
    assert rules == Rules(answers="all", summon=False)
    # `given_parameters` tells by their order which keys were given.
    assert all(key < "preset" for preset in PRESETS.values() for key in preset)


@pytest.mark.parametrize("text", ["cluedo(preset=tiny)", "cluedo(players=2,max_turns=3)"])
def test_a_playthrough_is_generated(text):
    lines = generate_playthrough.playthrough(text, [], seed=0)
    parts = "PublicObservationString", "PrivateObservationString(1)", "InformationStateTensor(0)", "Returns()"
    assert all(part in lines for part in parts)


@pytest.mark.parametrize("recall", [False, True])
def test_the_public_and_private_observations_split_what_a_player_knows(recall):
    game, rng, wholes = load(**WITH_A_ROW), np.random.default_rng(0), {}
    whole, public, private = (
        make_observation(game, pyspiel.IIGObservationType(public_info=shared, perfect_recall=recall, private_info=own))
        for shared, own in zip((True, True, False), map(pyspiel.PrivateInfoType, (1, 0, 1)), strict=True)
    )
    for seed in range(30):
        state = dealt(game, seed)
        while not state.is_terminal():
            state.apply_action(state.legal_actions()[-1 if seed % 2 else rng.integers(len(state.legal_actions()))])
            told = public.string_from(state, 0)
            assert told == public.string_from(state.resample_from_infostate(1, rng.random), 1)
            known = whole.string_from(state, 0)
            assert wholes.setdefault((told, private.string_from(state, 0)), known) == known


@pytest.mark.parametrize(
    "table",
    [
        {"players": 2},
        {"players": 3, "bonus_cards": True},
        {"preset": "speed-clue", "answers": "all"},
        {"bonus_cards": True, "actions": "compact", **UNEQUAL},
    ],
    ids=str,
)
def test_resampling_keeps_the_information_state_and_changes_the_rest(table):
    state, rng, changed = load(**table).new_initial_state(), np.random.default_rng(0), 0
    for step in range(80):
        harmless = [n for n in state.legal_actions() if not re.search("accuse|centre", state.action_to_string(n))]
        state.apply_action(chance(state, rng) if state.is_chance_node() else rng.choice(harmless))
        if step % 3 == 0:
            other = state.resample_from_infostate(1, rng.random)
            assert other.information_state_string(1) == state.information_state_string(1)
            assert other.observation_tensor(1) == state.observation_tensor(1)
            assert len(other.history()) == len(state.history())
            changed += other.information_state_string(0) != state.information_state_string(0)
    assert changed > 12


def test_resampling_keeps_to_deals_on_which_a_compact_accusation_is_the_one_made():
    state, rng = play(dealt(load(preset="small", players=3, actions="compact")), "accuse"), np.random.default_rng(0)
    state.apply_action(state.legal_actions()[0])
    others = [state.resample_from_infostate(1, rng.random) for _ in range(20)]
    assert {other.information_state_string(1) for other in others} == {state.information_state_string(1)}


def test_a_compact_goal_is_remembered_even_where_two_lead_to_one_square():
    state = play(dealt(load(actions="compact")), "roll", "dice 2")
    player, children = state.current_player(), [state.child(goal) for goal in state.legal_actions()]
    assert len({child.information_state_string(player) for child in children}) == len(children)
    assert len({child.information_state_string((player + 1) % 4) for child in children}) < len(children)


def test_ismcts_plays_a_whole_game_against_our_agent():
    game, rng = load(players=2), np.random.RandomState(0)
    bots = [
        ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2, 2, random_state=rng),
        AgentBot("gambler", 1, 0),
    ]
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(chance(state, rng) if state.is_chance_node() else bots[state.current_player()].step(state))
    replayed = Game.from_record(state.game().record())
    assert (replayed.outcome, replayed.winner, state.returns()) == ("solved", 1, [0, 1])


class Guesser:
    """Accuses at once: one of the rooms that it does not hold."""

    def action_probabilities(self, view):
        if view.phase == "start":
            return {view.action("accuse"): 1.0}
        open_to_it = [n for n in view.legal_actions() if view.describe(n).split()[-1] not in view.hand]
        return dict.fromkeys(open_to_it or view.legal_actions(), 1 / len(open_to_it or view.legal_actions()))

    def act(self, view):
        raise AssertionError("action_probabilities should be used")


@pytest.mark.parametrize("actions", ["full", "compact", "compact-accuse"])
def test_a_policy_has_the_agents_own_odds_in_every_action_space(actions):
    game = load(preset="tiny", max_turns=1, actions=actions)
    guesser = AgentPolicy(game, Guesser())
    assert isinstance(guesser, policy.Policy)
    assert expected_game_score.policy_value(game.new_initial_state(), [guesser] * 2) == pytest.approx([-1 / 3, 1 / 3])
    # The first seat does best to ask, and draw. The second never decides anything that matters.
    assert exploitability.exploitability(game, guesser) == pytest.approx(1 / 6)


def test_a_policy_of_an_agent_that_only_acts_is_sampled_and_repeatable():
    class Coin:
        def reset(self, seat, rng):
            self.rng = rng

        def act(self, view):
            return view.legal_actions()[int(self.rng.random() < 0.25)]

    game = load(preset="speed-clue")
    state, sampled = dealt(game), AgentPolicy(game, Coin(), samples=400)
    odds = sampled.action_probabilities(state)
    assert list(odds) == state.legal_actions()
    assert list(odds.values())[:3] == pytest.approx([0.75, 0.25, 0], abs=0.07)
    assert odds == sampled(state.resample_from_infostate(0, lambda: 0.5), 0)


def test_a_built_in_agent_is_a_policy_that_can_be_tabulated():
    game = load(preset="tiny", max_turns=2)
    table = AgentPolicy(game, "gambler").to_tabular()
    assert table.action_probability_array.sum(axis=1) == pytest.approx(1)
    assert Counter(table.action_probability_array[table.legal_actions_mask == 0]).keys() == {0}


TOLD = []


class Diarist:
    """It notes down every hand that it has held, and tells of the games that it has seen end."""

    def __init__(self):
        self.hands = set()

    def act(self, view):
        self.hands.add(tuple(view.hand))
        return view.legal_actions()[-1]

    def game_over(self, view):
        TOLD.append((view.seat, view.is_over, len(self.hands)))


def test_bots_of_one_live_agent_share_no_memory_and_hear_the_end():
    TOLD.clear()
    agent = Diarist()
    evaluate_bots.evaluate_bots(dealt(load(preset="tiny")), [AgentBot(agent, 0), AgentBot(agent, 1)], np.random)
    assert sorted(TOLD) == [(0, True, 1), (1, True, 1)]


@pytest.mark.parametrize(
    ("agent", "advice"),
    [
        ("stranger", "stranger:seed=N"),
        ("process:command=python", "one game at a time"),
    ],
)
def test_an_agent_that_is_no_one_policy_is_refused(agent, advice):
    game = load(preset="tiny")
    with pytest.raises(CluedoError, match=advice):
        AgentPolicy(game, agent)(dealt(game))


def test_an_action_that_the_games_space_lacks_is_refused():
    class Reckless:
        def act(self, view):
            return view.legal_actions()[-1]

    state = play(dealt(load(preset="tiny", actions="compact-accuse"), seed=1), "accuse")
    assert state.view(0).rules.cards[-1] in state.view(0).hand
    with pytest.raises(CluedoError, match="use actions='full'"):
        AgentBot(Reckless(), 0).step(state)


def test_the_cfr_example_solves_a_game_of_two_turns(monkeypatch, capsys):
    # A guess is right as often as wrong, so best play is worth a draw.
    monkeypatch.setattr("sys.argv", ["solve_with_cfr.py", "cluedo(preset=tiny,edition=1x2x2,max_turns=2)"])
    runpy.run_path(str(ROOT / "examples" / "solve_with_cfr.py"))
    exploitable, value = map(float, re.findall(r"-?\d\.\d+", capsys.readouterr().out)[-2:])
    assert 0 <= exploitable < 0.005
    assert value == pytest.approx(0, abs=0.005)
