import pytest

from cluedo_agents import evaluate, make_agent
from cluedo_agents.players.heuristics.stranger import is_kept_out
from cluedo_agents.registry import SHIPPED
from cluedo_agents.training.config import load_config
from cluedo_env import Rules


@pytest.mark.parametrize("version", SHIPPED)
def test_the_weights_are_small(version):
    assert sum(path.stat().st_size for path in SHIPPED[version].iterdir()) < 2_000_000


@pytest.mark.parametrize("stage", ["sleuth-start", "sleuth-middle", "sleuth-patience", "sleuth"])
def test_it_trains_against_strangers_but_none_that_is_kept_out(stage):
    seeds = [make_agent(name).seed for name in load_config(stage).agent_names if name.startswith("stranger")]
    assert None in seeds
    assert not any(is_kept_out(seed) for seed in seeds if seed is not None)


@pytest.mark.parametrize(
    ("agent", "against", "rules"),
    [
        ("sleuth", "reader", Rules()),
        ("sleuth", "gambler", Rules(6)),
        ("sleuth", "stranger:seed=26", Rules.preset("speed-clue")),
        ("sleuth", "gambler", Rules.preset("large")),
        ("sleuth-v1", "gambler-v1", Rules(2)),
        ("champion", "gambler-v1", Rules()),
    ],
)
def test_the_networks_beat_the_heuristics(agent, against, rules):
    result = evaluate(agent, against, rules, deals=120 if rules.floor_plan else 30)
    assert result["interval"][0] > result["fair_share"]
    version = {"sleuth": "sleuth-v2", "champion": "champion-v1"}.get(agent, agent)
    assert (result["agent"], result["greedy"]) == (version, agent == "champion")
