import pytest

from cluedo_agents.training.config import load_config
from cluedo_agents.training.overrides import parse_override


def changed(source, *texts):
    return load_config(source, [parse_override(text) for text in texts])


@pytest.mark.parametrize(
    ("text", "table", "key", "value"),
    [
        ("ppo.entropy=0.05", "ppo", "entropy", 0.05),
        (" PPO.Learning-Rate = 1e-3", "ppo", "learning_rate", 0.001),
        ("env.beliefs=False", "env", "beliefs", False),
        ("env.players=[2, 3]", "env", "players", [2, 3]),
        ("env.board=classic-1949", "env", "board", "classic-1949"),
        ("evaluation.against=[reader,gambler]", "evaluation", "against", ["reader", "gambler"]),
        ("ppo.batch=", "ppo", "batch", 1024),
        ("opponents.gambler:threshold=0.2=3", "opponents", "gambler:threshold=0.2", 3),
        ('opponents."runs/a.b"=3', "opponents", "runs/a.b", 3),
    ],
)
def test_any_key_can_be_set(tiny, text, table, key, value):
    assert changed(tiny, text).model_dump()[table][key] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ppo.entropy", "write KEY=VALUE"),
        ("ppo.entorpy=1", "did you mean 'entropy'"),
        ("ppo.entropy=0,05", "ppo.entropy = '0,05'"),
        ("steps.many=1", "no keys of its own"),
    ],
)
def test_a_bad_setting_gets_one_line(refused, tiny, text, message):
    assert message in refused("train", "--config", tiny, "--set", text)
