import ast
import inspect
import json
import tomllib
from pathlib import Path

import pytest
from pydantic import BaseModel

from cluedo_agents.training.config import Config, load_config, validate
from cluedo_agents.training.overrides import parse_override
from cluedo_agents.training.tables import PPO, Env, Evaluation, League, Module, Policy, RuleKeys, Variant
from cluedo_env import CluedoError, Rules
from cluedo_env.variant.rules import RULE_KEYWORDS
from support import DATA, ROOT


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
        ("ppo.batch=", "ppo", "batch", Config().ppo.batch),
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
        ("algorithm=mdd", "did you mean 'mmd'"),
        ("env.summon=2", "summon must be true or false"),
        ("variants=[{preset='tiny'}]", "move env.players into each variant"),
        ("variants=[{wieght=1}]", "did you mean 'weight'"),
        ("variants=[3]", "variants.0 = 3"),
        ("variants.0.weight=1", "unknown key in variant: '0'"),
    ],
)
def test_a_bad_setting_gets_one_line(refused, tiny, text, message):
    assert message in refused("train", "--config", tiny, "--set", text)


def test_setting_an_opponent_adds_it_to_the_default_ones():
    assert changed("quick", "opponents.random=2").opponents == changed("quick").opponents | {"random": 2}
    assert changed("quick", "opponents={random=2}").opponents == {"random": 2}


def test_a_task_has_its_own_recipe_in_place_of_the_default_config():
    assert changed("quick", "task=equilibrium").ppo == load_config("self-play").ppo


def test_only_the_keys_given_override_a_preset():
    assert changed("quick", "env.preset=tiny").env.rules() == Rules.preset("tiny")
    config = changed("quick", "env.max_turns=600", "env.preset=Speed Clue", "env.leftovers=face_up", "env.players=3")
    assert config.env.rules() == Rules.preset("speed-clue", players=3, leftovers="face_up")
    assert changed("quick", "env.max_turns=600", "env.preset=small").env.rules().max_turns == 600


def test_a_run_keeps_its_edition_when_the_file_is_gone(cluedo, tiny):
    cards = {"suspects": ["Ann", "Bob"], "weapons": ["axe", "bow"], "rooms": ["den", "loft", "yard", "shed"]}
    Path("cards.json").write_text(json.dumps(cards))
    settings = (
        "--preset",
        "small",
        "--set",
        "evaluation.exact=false",
        "--set",
        "env.edition=cards.json",
        "--set",
        "env.players=2",
    )
    cluedo("train", "--config", tiny, "--steps", 128, "--out", "run", *settings)
    Path("cards.json").unlink()
    cluedo("train", "--out", "run", "--resume", "--steps", 256)
    assert load_config("run/config.toml").env.rules().cards[-1] == "shed"


def test_variants_as_people_type_them():
    assert validate({"Variants": {"Preset": "Speed Clue"}}) == validate({"variants": [{"preset": "speed-clue"}]})


def test_every_rule_is_a_key():
    config = changed("quick", "env.answers=all", "env.summon=false")
    assert config.env.rules() == Rules(answers="all", summon=False)
    assert set(RULE_KEYWORDS) <= Variant.model_fields.keys() & Env.model_fields.keys()


@pytest.mark.parametrize("run", ["format-1/run", "format-2/run"])
def test_a_stored_config_has_the_settings_that_it_had(run):
    stored, config = tomllib.loads((DATA / run / "config.toml").read_text()), load_config(DATA / run / "config.toml")
    for table in ("env", "league", "policy", "ppo", "evaluation"):
        assert config.model_dump()[table].items() >= stored[table].items()
    # The older file does not name these keys.
    expected = ("ppo", "adam", True) if run == "format-1/run" else ("mmd", "muon", False)
    assert (config.algorithm, config.ppo.optimizer, config.plays_greedily) == expected


def test_a_config_of_format_1_keeps_the_defaults_of_its_time():
    config = validate({"Format": 1, "PPO": {"Epochs": 3}})
    assert (config.steps, config.env.actions, config.policy.width) == (4_000_000, "compact", 48)
    assert (config.ppo.epochs, config.ppo.learning_rate, config.opponents["gambler"]) == (3, 0.002, 1)
    assert validate(tomllib.loads(config.to_toml())) == config


def test_the_stored_config_with_variants_opens():
    config = load_config(DATA / "config-2" / "variants.toml")
    assert [(each.name, each.rules().players) for each in config.played] == [("board", 4), ("tiny", 2)]
    assert (config.algorithm, config.opponents_in(config.played[1]), config.steps) == ("mmd", {"random": 1}, 256)


def test_a_policy_that_learns_to_mix_is_sampled():
    mixing = ["league.current=1", "league.snapshots=1", "ppo.kl=0.1", "algorithm=MMD"]
    assert [changed("quick", text).plays_greedily for text in ["seed=1", *mixing]] == [True] + [False] * 4


def test_a_config_extends_another(tiny):
    child = tiny.parent / "child.toml"
    child.write_text('Extends = "tiny.toml"\n[opponents]\nrandom = 2\n[PPO]\nBatch = 8')
    config = load_config(child)
    assert (config.opponents, config.ppo.batch, config.ppo.rollout, config.steps) == ({"random": 2}, 8, 4, 1024)
    tiny.write_text('extends = "child.toml"')
    with pytest.raises(CluedoError, match="in a circle"):
        load_config(child)


@pytest.mark.parametrize("table", [Config, RuleKeys, Env, Variant, League, Policy, Module, PPO, Evaluation])
def test_every_key_has_a_docstring_with_its_default_in_the_reference(table):
    page = (ROOT / "docs" / "reference" / "config.md").read_text()
    body = ast.parse(inspect.getsource(table)).body[0].body
    for line, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(line, ast.AnnAssign) and line.target.id not in ("variants", "modules"):
            field = table.model_fields[line.target.id]
            if not isinstance(field.default, BaseModel):
                assert f"autoattribute:: {table.__name__}.{line.target.id}\n" in page
                assert isinstance(following, ast.Expr), line.target.id
                if not field.is_required() and field.default not in (None, {}):
                    assert f"The default is `{json.dumps(field.default)}`" in following.value.value
