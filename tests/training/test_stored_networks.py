"""Stored runs keep working. The files under data/networks-2 (from release 0.3) and recurrent-1 are never remade."""

import shutil

import pytest
import torch
from safetensors.numpy import load_file

from cluedo_agents import make_agent
from support import DATA

STORED = DATA / "networks-2"
each_network = pytest.mark.parametrize("network", ["mlp", "symmetric"])


@each_network
def test_a_stored_network_gives_the_outputs_that_it_gave(network):
    expected = load_file(STORED / f"{network}-outputs.safetensors")
    outputs = make_agent(STORED / network).forward(expected["observations"], expected["masks"])
    assert outputs.logits.exp().numpy() == pytest.approx(expected["probabilities"], abs=1e-5)
    assert outputs.value.numpy() == pytest.approx(expected["value"], abs=1e-5)
    assert outputs.guess.exp().numpy() == pytest.approx(expected["guess"], abs=1e-5)


@each_network
def test_a_stored_network_resumes(cluedo, network):
    shutil.copytree(STORED / network, "run")
    assert "Trained for 2,176 steps" in cluedo("train", "--out", "run", "--resume", "--steps", 2176).out


def test_a_stored_recurrent_run_with_a_critic_gives_its_outputs_and_resumes(cluedo, users_code):
    shutil.copytree(DATA / "recurrent-1" / "run", "run")
    stored = {name: torch.tensor(each) for name, each in load_file(DATA / "recurrent-1/outputs.safetensors").items()}
    outputs = make_agent("run").network(stored["observations"], stored["memory"])
    expected = [stored[name] for name in ("logits", "value", "guess", "new_memory")]
    torch.testing.assert_close(outputs, expected, rtol=1e-4, atol=1e-4)
    assert "Trained for 1,152 steps" in cluedo("train", "--out", "run", "--resume", "--trust", "--steps", 1152).out
