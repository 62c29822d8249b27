import pytest

from cluedo_agents import evaluate
from cluedo_agents.registry import CHAMPION
from cluedo_env import Rules


def test_the_weights_are_small():
    assert sum(path.stat().st_size for path in CHAMPION.iterdir()) < 5_000_000


@pytest.mark.parametrize(("against", "players"), [("logician", 4), ("gambler", 4), ("reader", 4), ("gambler", 6)])
def test_the_champion_beats_the_deducers(against, players):
    result = evaluate("champion", against, Rules(players), deals=200)
    assert result["interval"][0] > result["fair_share"]
    assert (result["agent"], result["greedy"]) == ("champion-v1", True)
