"""A trained MaskablePPO as an agent."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from cluedo_agents import CardPolicy, evaluate, exact_exploitability, make_agent, make_sb3_env
from cluedo_agents.sb3.agent import SB3Agent
from cluedo_env import ArrayAgent, CluedoError, Game, Rules
from cluedo_env.envs.tasks import TASKS
from cluedo_env.envs.wrappers import MaskInObservation

SMALL = {"net_arch": [8]}


def trained(env, policy="MlpPolicy", policy_kwargs=SMALL):
    return MaskablePPO(policy, env, n_steps=4, batch_size=4, n_epochs=1, seed=0, policy_kwargs=policy_kwargs).learn(4)


@pytest.fixture(scope="module")
def model():
    return trained(make_sb3_env(2, max_turns=8))


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"actions": "full", "beliefs": False},
        {"beliefs": False, "tallies": False, "events": 98},  # as many inputs as the default has
        *(task.keywords | {"opponents": "random"} for task in TASKS.values()),
    ],
)
def test_it_finds_the_encoding_and_plays_what_the_model_predicts(keywords):
    env = make_sb3_env(2, **keywords)
    model, encoding = trained(env), env.games.episodes.encoding
    agent, rules = SB3Agent(model), Rules.preset(keywords.get("preset", "standard"))
    assert all(getattr(agent, key) == getattr(encoding, key) for key in ("actions", "beliefs", "events", "tallies"))
    observations, masks = env.reset(), env.action_masks()
    predicted = model.predict(observations, action_masks=masks, deterministic=True)[0]
    assert agent.act_arrays(observations, masks, np.float32([0, 0.99])).tolist() == predicted.tolist()
    assert evaluate(agent, "logician", rules, deals=1)["forfeits"]["examples"] == []


def test_it_takes_a_card_policy_and_a_mask_in_the_observation():
    wrapped = MaskInObservation(gymnasium.make("Cluedo-v1"), keys=("obs", "mask"))
    for model in (
        trained(make_sb3_env(2), CardPolicy, {"width": 4, "context": 4}),
        trained(wrapped, "MultiInputPolicy"),
    ):
        assert evaluate(SB3Agent(model, greedy=False), "logician", deals=1)["forfeits"]["examples"] == []


def test_it_gives_the_models_probabilities():
    model = trained(env := make_sb3_env(2, preset="tiny"))
    observations, masks = env.reset(), env.action_masks()
    expected = model.policy.get_distribution(torch.as_tensor(observations), masks).distribution.probs
    agent = SB3Agent(model, greedy=False)
    assert agent.action_odds(observations, masks) == pytest.approx(expected.detach().numpy(), abs=1e-6)
    assert exact_exploitability(agent, Rules.preset("tiny", max_turns=2))["samples"] is None


def test_it_normalises_as_the_model_was_trained_or_says_that_it_cannot(tmp_path):
    model = trained(env := VecNormalize(make_sb3_env(4, seed=0)))
    normalised, masks = env.reset(), env.action_masks()
    expected = model.policy.get_distribution(torch.as_tensor(normalised), masks).distribution.probs
    found = SB3Agent(model, greedy=False).action_odds(env.get_original_obs(), masks)
    assert found == pytest.approx(expected.detach().numpy(), abs=1e-6)
    model.save(tmp_path / "model.zip")
    with pytest.raises(CluedoError, match="VecNormalize"):
        make_agent(f"{tmp_path}/model.zip:trust=true")


def test_a_model_can_train_against_itself_inside_any_agent():
    class Wrapper(ArrayAgent):
        actions = "compact"

        def act_arrays(self, observations, masks, luck):
            assert self.model.policy is model.policy
            return self.model.predict(observations, action_masks=masks)[0]

    model = trained(env := make_sb3_env(2, max_turns=8))
    agent, wrapper = SB3Agent(model), Wrapper()
    wrapper.model, before = model, agent.version
    env.set_opponents([agent, wrapper, wrapper])
    model.learn(16)
    assert agent.version != before


def test_a_zip_is_loaded_only_if_trusted(model, cluedo, refused):
    model.save("model.zip")
    assert "model.zip:trust=true" in refused("evaluate", "model.zip")
    cluedo("evaluate", "model.zip:trust=true", "--deals", 2, "--json", "r.json")
    assert json.loads(Path("r.json").read_text()) == evaluate(SB3Agent(model), "logician", deals=2)
    agent = make_agent("model.zip:trust=true,greedy=false")
    assert (agent.greedy, agent.training_steps) == (False, 8)


def test_errors_name_the_cause(model, refused):
    PPO("MlpPolicy", make_sb3_env(1), policy_kwargs=SMALL).save("plain.zip")
    Path("text.zip").write_text("text")
    for name in ("plain.zip", "text.zip"):
        assert "that MaskablePPO.save wrote" in refused("evaluate", f"{name}:trust=true")
    assert "no run folder, checkpoint or model" in refused("evaluate", "none.zip:trust=true")
    with pytest.raises(CluedoError, match="takes a MaskablePPO"):
        SB3Agent("model.zip")
    with pytest.raises(CluedoError, match="perhaps the preset standard"):
        SB3Agent(model).act(Game(Rules.preset("speed-clue"), 0).view(0))
