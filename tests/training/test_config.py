import json
from pathlib import Path

import pytest

from cluedo_agents.training.config import earlier_recipes, load_config
from cluedo_agents.training.overrides import parse_override
from cluedo_agents.training.run_folder import settle_config, write_description
from cluedo_env import CluedoError, Rules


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


def test_only_the_keys_given_override_a_preset():
    assert changed("quick", "env.preset=tiny").env.rules() == Rules.preset("tiny")
    config = changed("quick", "env.max_turns=600", "env.preset=Speed Clue", "env.leftovers=face_up", "env.players=3")
    assert config.env.rules() == Rules.preset("speed-clue", players=3, leftovers="face_up")
    assert changed("quick", "env.max_turns=600", "env.preset=small").env.rules().max_turns == 600


def test_a_run_keeps_its_edition_when_the_file_is_gone(cluedo, tiny):
    cards = {"suspects": ["Ann", "Bob"], "weapons": ["axe", "bow"], "rooms": ["den", "loft", "yard", "shed"]}
    Path("cards.json").write_text(json.dumps(cards))
    settings = "--preset", "small", "--set", "env.edition=cards.json", "--set", "env.players=2"
    cluedo("train", "--config", tiny, "--steps", 128, "--out", "run", *settings)
    Path("cards.json").unlink()
    cluedo("train", "--out", "run", "--resume", "--steps", 256)
    assert load_config("run/config.toml").env.rules().cards[-1] == "shed"


def test_a_run_of_an_earlier_recipe_resumes_under_its_name(tmp_path):
    released = load_config(earlier_recipes("quick")[0])
    assert released.policy.width != load_config("quick").policy.width
    write_description(tmp_path, released)
    assert settle_config(tmp_path, "quick", [], resume=True) == released
    with pytest.raises(CluedoError, match="has another"):
        settle_config(tmp_path, "ablation", [], resume=True)
