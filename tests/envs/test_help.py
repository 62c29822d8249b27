"""`help()` names every keyword, and describes every argument and public member."""

import inspect
import re

import pytest

from cluedo_env import Deal, Event, Game, Games, Rules, Transition, View, aec_env
from cluedo_env.envs.aec import CluedoAECEnv
from cluedo_env.envs.single import CluedoEnv
from cluedo_env.envs.spiel.game import SpielGame, SpielState
from cluedo_env.envs.vector import CluedoVectorEnv
from cluedo_env.variant.rules import RULE_KEYWORDS

TAKING_RULES = [Rules, CluedoEnv, CluedoVectorEnv, CluedoAECEnv, aec_env]


def undescribed_arguments(function):
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.name != "self" and each.kind != each.VAR_KEYWORD]
    return [name for name in names if not re.search(rf"^ +\*?{name}: \S", function.__doc__, re.M)]


@pytest.mark.parametrize("make", TAKING_RULES)
def test_the_signature_names_the_keywords_with_defaults_that_work(make):
    parameters = inspect.signature(make).parameters
    assert set(RULE_KEYWORDS) <= parameters.keys()
    assert "keywords" not in parameters
    made = make(**{name: each.default for name, each in parameters.items()})
    assert getattr(made, "rules", made) == Rules()


@pytest.mark.parametrize("make", [*TAKING_RULES, Game, Games, Deal, Event, Transition, SpielGame, SpielState])
def test_every_argument_is_described(make):
    assert undescribed_arguments(make) == []


@pytest.mark.parametrize("kind", [*TAKING_RULES[:-1], Game, View, Games, SpielGame, SpielState])
def test_every_public_member_is_described(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("cluedo_env")]
    for name in {name for base in ours for name in vars(base) if not name.startswith("_")}:
        member = getattr(kind, name)
        if callable(member) or hasattr(member, "__get__"):
            assert member.__doc__, name
        if callable(member):
            assert undescribed_arguments(member) == [], name
