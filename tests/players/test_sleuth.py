import pytest

from cluedo_agents import evaluate
from cluedo_agents.registry import checkpoint_path
from cluedo_agents.training.config import load_config
from cluedo_env import Rules


def test_the_weights_are_small():
    assert sum(path.stat().st_size for path in checkpoint_path("sleuth").iterdir()) < 5_000_000


@pytest.mark.parametrize("stage", ["sleuth-start", "sleuth"])
def test_the_reader_is_kept_out_of_its_training(stage):
    config = load_config(stage)
    assert not any("reader" in name for name in [*config.opponents, *config.evaluation.against])


@pytest.mark.parametrize(
    ("against", "players", "least"),
    [("random", 4, 0.7), ("reader", 4, 0.25), ("gambler", 2, 0.5), ("gambler", 6, 1 / 6)],
)
def test_it_beats_weak_and_strong_heuristics(against, players, least):
    result = evaluate("sleuth", against, Rules(players), deals=150)
    assert result["interval"][0] > least
    assert (result["agent"], result["greedy"], result["truncated"]) == ("sleuth-v1", False, 0)
