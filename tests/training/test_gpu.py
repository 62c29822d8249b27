"""These run only where torch finds a CUDA device."""

from pathlib import Path

import pytest
import torch

from cluedo_agents import make_agent
from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.distribution import masked_log_probs, sample
from cluedo_env import Games

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")


@pytest.mark.parametrize("network", ["cards", "styles", "sequence", "mlp"])
def test_a_run_moves_between_the_gpu_and_the_processor(cluedo, tiny, network):
    changes = [f"policy.network={network}", "env.events=32", "ppo.optimizer=muon", "ppo.kl=0.1", "ppo.average_steps=99"]
    arguments = ["train", "--config", tiny, "--out", "run", "--resume", *(f"--set={change}" for change in changes)]
    for steps, device in [(512, "cuda"), (1024, "cpu"), (1536, "cuda")]:
        cluedo(*arguments, "--steps", steps, "--set", f"device={device}")
        assert read_checkpoint(Path("run")).steps == steps
    cluedo("evaluate", "run", "--deals", 3)


def test_a_network_gives_the_same_odds_on_both():
    agent = make_agent("sleuth")
    games = Games(count=256, seed=0, actions=agent.actions, players=[2, 4, 6], opponents="logician")
    expected = agent.action_odds(games.observations, games.masks)
    agent.to(torch.device("cuda"))
    assert agent.action_odds(games.observations, games.masks) == pytest.approx(expected, abs=0.02)


def test_a_masked_action_is_never_drawn():
    torch.manual_seed(0)
    masks = torch.rand(100_000, 401, device="cuda") < 0.2
    log_probs = masked_log_probs(5 * torch.randn(masks.shape, device="cuda"), masks)
    assert masks.gather(1, sample(log_probs, torch.rand(len(masks), device="cuda"))[:, None]).all()
