import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from cluedo_agents import CardPolicy, evaluate, make_agent, make_sb3_env
from cluedo_agents.networks.design import Design
from cluedo_agents.networks.layers import Dense, transposed
from cluedo_agents.players.network import NetworkAgent
from cluedo_env import EVENT_FIELDS, CluedoError, Games, Rules

VARIANTS = [
    *(Rules.preset(name) for name in ("tiny", "small", "speed-clue", "large")),
    Rules(3, "classic-1949", True, edition="4x3x9", leftovers="dealt"),
]
OWN = """
import torch

class Net(torch.nn.Module):
    def __init__(self, spec, units=4):
        super().__init__()
        self.body = torch.nn.Linear(spec.observation_size, units)
        self.head = torch.nn.Linear(units, spec.action_count + 1)
        self.unused = torch.nn.Linear(1, 1)

    def forward(self, observations):
        outputs = self.head(self.body(observations).relu())
        return outputs[:, 1:], outputs[:, :1]

class Flat(Net):
    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits, values[:, 0]
"""


def played(rules, steps, **encoding):
    games, rng = Games(rules, 16, 0, skip_forced=True, **encoding), np.random.default_rng(0)
    for _ in range(steps):
        games.step((rng.random(games.masks.shape) * games.masks).argmax(1))
    return games


@pytest.mark.parametrize("rules", VARIANTS, ids=lambda rules: rules.card_set.name)
def test_the_champion_plays_every_variant(rules):
    champion = make_agent("champion")
    result = evaluate(champion, "logician", rules, deals=20)
    assert result["forfeits"]["agent"] == 0
    # The two smallest games are nothing like those that it learned.
    assert result["win_rate"] > (0 if rules.last_player_wins else result["fair_share"])
    assert evaluate(champion, "random", deals=2)["forfeits"]["agent"] == 0


@pytest.mark.parametrize("rules", VARIANTS, ids=lambda rules: rules.card_set.name)
@pytest.mark.parametrize(
    ("network", "actions"), [("cards", "full"), ("sequence", "compact-accuse"), ("mlp", "compact")]
)
def test_every_network_has_a_gradient_in_every_variant(rules, network, actions):
    encoding = {"actions": actions, "events": 40, "beliefs": False, "tallies": network == "cards"}
    model = Design(network, 6, 8, rules=rules, **encoding).build()
    for steps in (0, 7):
        games = played(rules, steps, **encoding)
        with torch.autocast("cpu", torch.bfloat16, enabled=steps > 0):
            logits, value, guess = model(torch.from_numpy(games.observations))
        assert (logits.shape, value.shape) == (games.masks.shape, (16, 1))
        torch.testing.assert_close(guess.exp().sum(1), torch.full((16,), 3.0))
        (logits.sum() + value.sum() + guess.sum()).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


@pytest.mark.parametrize("network", ["cards", "mlp"])
def test_no_tensor_stays_behind_when_a_network_moves(network, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # it does not know this device
    design = Design(network, 6, 8, events=8)
    outputs = design.build().to("meta")(torch.zeros(3, design.spec.observation_size, device="meta"))
    assert {output.device.type for output in outputs} == {"meta"}


def test_the_sequence_network_reads_the_order_of_its_own_games_events():
    encoding = {"events": 64, "beliefs": False, "tallies": False}
    design, games = Design("sequence", **encoding), played(Rules(), 20, actions="compact", **encoding)
    network, observations = design.build(), torch.from_numpy(games.observations)
    lengths = games.events()[1].clip(max=64)
    row = lengths.argmax()
    logits = network(observations).logits[row]
    torch.testing.assert_close(network(observations[row][None]).logits[0], logits, atol=1e-4, rtol=0)
    events = observations[row, design.spec.slices["events"]].view(-1, len(EVENT_FIELDS))[: lengths[row]]
    events[:] = events.flip(0)
    assert (network(observations).logits[row] - logits).abs().max() > 1e-4


@pytest.mark.parametrize("shape", [(5, 4, 3), (5, 1, 3), (5, 4, 1)])
def test_a_layer_on_pieces_is_the_layer_on_the_whole(shape):
    layer, values, plus = Dense(5, 2, bias=False), torch.randn(shape), torch.randn(2, 1, shape[2])
    expected, before = (layer(values) + plus).relu(), plus.clone()
    torch.testing.assert_close(layer.rectified(values[:2], values[2:], plus=plus), expected)
    assert torch.equal(plus, before)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (37, 130)])
def test_the_fast_transpose_is_one(shape):
    matrix = torch.randn(shape[0], shape[1] + 2)[:, :-2]
    assert torch.equal(transposed(matrix), matrix.T)


def test_given_envelope_odds_replace_the_networks_guess_except_in_rows_of_zeros():
    network, games = Design(width=6, context=8).build(), played(Rules(), 3, actions="compact")
    observations, envelope = torch.from_numpy(games.observations), torch.from_numpy(games.envelopes()).float()
    envelope[0] = 0
    own, told = network(observations), network(observations, envelope)
    torch.testing.assert_close(told.guess[1:].exp(), envelope[1:])
    torch.testing.assert_close(told.logits[0], own.logits[0])


@pytest.mark.parametrize("name", ["champion", "champion:greedy=false"])
def test_action_probabilities_are_those_that_the_agent_plays_by(name):
    agent, games = make_agent(name), played(Rules(), 6, actions="compact-accuse")
    row = (games.masks.sum(1)).argmax()
    observations, masks = (np.repeat(each[[row]], 500, 0) for each in (games.observations, games.masks))
    chosen = agent.act_arrays(observations, masks, np.arange(500, dtype=np.float32) / 500)
    view = games.view(row)
    counts = Counter(view.expand(choice, "compact-accuse") for choice in chosen.tolist())
    expected = agent.action_probabilities(view)
    assert {action: counts[action] / 500 for action in expected} == pytest.approx(expected, abs=0.005)
    assert (len(counts) == 1) == agent.greedy


def test_a_network_that_cannot_play_a_variant_says_why():
    design = Design("mlp", rules=Rules.preset("tiny"))
    with pytest.raises(CluedoError, match=r"each input and action of 1x1x5 .* cannot play 2x2x3"):
        evaluate(NetworkAgent(design.build(), design), "random", Rules.preset("small"))


@pytest.fixture
def own(cluedo, monkeypatch):
    Path("own_net.py").write_text(OWN)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("own_net", None)


def test_a_network_of_ones_own_is_only_imported_when_trusted(cluedo, refused, tiny, own):
    settings = "--set", "policy.network=own_net:Net", "--set", "policy.options.units=3"
    assert "run:trust=true" in cluedo("train", "--config", tiny, *settings, "--steps", 384, "--out", "run").out
    del sys.modules["own_net"]
    assert ":trust=true" in refused("evaluate", "run")
    assert "--trust" in refused("export", "run", "model.zip")
    assert "--trust" in refused("train", "--out", "run", "--resume")
    assert "another kind or size" in refused("train", "--config", tiny, "--set", "policy.start_from=run")
    assert "own_net" not in sys.modules

    cluedo("train", "--out", "run", "--resume", "--trust", "--steps", 512)
    cluedo("train", "--config", tiny, *settings, "--out", "run", "--resume", "--steps", 640)
    assert "forfeit" not in cluedo("evaluate", "run:trust=true", "--deals", 2).err
    cluedo("export", "run", "model.zip", "--trust")
    weights = MaskablePPO.load("model.zip").policy.network.body.weight
    assert len(weights) == 3
    assert torch.equal(weights, make_agent("run:trust=true").network.body.weight)


@pytest.mark.parametrize(
    "name", ["own_net:Agent", "llm:model=m,url=http://127.0.0.1:1/v1", "run:trust=true", "process:command=nothing"]
)
def test_a_stored_run_cannot_name_an_opponent_that_runs_code(cluedo, refused, tiny, own, name):
    cluedo("train", "--config", tiny, "--steps", 1, "--out", "run")
    if name.startswith("process"):
        Path(name).touch()  # a file of that name does not make it a run
    config = Path("run/config.toml")
    config.write_text(config.read_text().replace("logician = 1.0", f'"{name}" = 1.0'))
    assert "--trust" in refused("train", "--out", "run", "--resume")
    assert "own_net" not in sys.modules


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("own_net:Flat", "values (2, 1)"),
        ("own_net:Missing", "AttributeError"),
        ("pathlib:Path", "not a subclass of torch.nn.Module"),
        ("sequence", "set env.events"),
        ("crads", "did you mean 'cards'"),
    ],
)
def test_a_bad_network_gets_one_line(refused, tiny, own, name, message):
    assert message in refused("train", "--config", tiny, "--set", f"policy.network={name}")


@pytest.mark.parametrize(
    ("keywords", "given"),
    [
        ({"preset": "speed-clue", "actions": "compact"}, {}),
        ({"edition": "3x3x4", "board": "none"}, {"rules": Rules(edition="3x3x4", board="none")}),
        ({"events": 16, "tallies": False}, {"network": "sequence", "events": 16, "tallies": False}),
    ],
)
def test_the_card_policy_follows_the_variant(keywords, given, tmp_path):
    env = make_sb3_env(4, seed=0, on_illegal="raise", **keywords)
    model = MaskablePPO(CardPolicy, env, n_steps=8, batch_size=32, n_epochs=1, policy_kwargs=given).learn(32)
    model.save(tmp_path / "model")
    torch.testing.assert_close(MaskablePPO.load(tmp_path / "model").policy.state_dict(), model.policy.state_dict())


def test_the_card_policy_names_what_it_cannot_use():
    with pytest.warns(UserWarning, match="width and context"):
        MaskablePPO(CardPolicy, make_sb3_env(2), policy_kwargs={"net_arch": [256]})
    with pytest.raises(CluedoError, match="norm_obs=False"):
        MaskablePPO(CardPolicy, VecNormalize(make_sb3_env(8, seed=0)), n_steps=8).learn(64)
