"""Runs that release 0.3 stored. The files under data/networks-2 are never regenerated."""

import shutil

import pytest
from safetensors.numpy import load_file

from cluedo_agents import make_agent
from support import DATA

STORED = DATA / "networks-2"
pytestmark = pytest.mark.parametrize("network", ["mlp", "symmetric"])


def test_a_stored_network_gives_the_outputs_that_it_gave(network):
    expected = load_file(STORED / f"{network}-outputs.safetensors")
    outputs = make_agent(STORED / network).forward(expected["observations"], expected["masks"])
    assert outputs.logits.exp().numpy() == pytest.approx(expected["probabilities"], abs=1e-5)
    assert outputs.value.numpy() == pytest.approx(expected["value"], abs=1e-5)
    assert outputs.guess.exp().numpy() == pytest.approx(expected["guess"], abs=1e-5)


def test_a_stored_network_resumes(cluedo, network):
    shutil.copytree(STORED / network, "run")
    assert "Trained for 2,176 steps" in cluedo("train", "--out", "run", "--resume", "--steps", 2176).out
