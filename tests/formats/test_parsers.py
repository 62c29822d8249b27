"""Whatever is done to an input, a parser accepts it or refuses it with one line of its own."""

import copy
import json
from contextlib import contextmanager

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from cluedo_agents import make_agent
from cluedo_agents.registry import BUILT_IN
from cluedo_agents.solver.solve import read_file, solve_case
from cluedo_agents.training.config import load_config
from cluedo_env import CluedoError, Game, Rules, View
from support import DATA, ROOT, TINY_CONFIG, position

WORDS = st.sampled_from(
    ["", "plum", "centre", "kitchen", "roll", "a", "me", "\0", "²", "../x", "<b>", "9" * 5000, "\ud800"]
)
NUMBERS = st.integers(-2, 30) | st.sampled_from([10**30, 1.5, float("nan"), float("inf")]) | st.booleans()
VALUES = st.recursive(
    st.none() | NUMBERS | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def damaged(draw, whole):
    """A copy with one part replaced or removed."""
    parent, key = (root := [copy.deepcopy(whole)]), 0
    while isinstance(parent[key], list | dict) and parent[key] and (parent is root or draw(st.integers(0, 3))):
        parent = parent[key]
        key = draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
    if draw(st.integers(0, 4)):
        parent[key] = draw(VALUES)
    else:
        del parent[key]
    return root[0]


@st.composite
def mistyped(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        extra = draw(WORDS | st.text(' \n\t,;:.="[]#', max_size=3) | st.sampled_from(text.split() or [""]))
        text = text[:at] + extra + text[at + draw(st.integers(0, 12)) :]
    return text


@contextmanager
def accepted_or_explained():
    try:
        yield
    except CluedoError as error:
        assert len(str(error).splitlines()) == 1
        assert len(str(error)) > 10


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "input").write_bytes(text.encode(errors="replace"))
        return tmp_path / "input"

    return save


@given(damaged(Rules().floor_plan.to_json()) | damaged(Rules(board="classic-1949").floor_plan.to_json()))
def test_boards(board):
    with accepted_or_explained():
        assert position(Rules(board=board), 0, 10).history()


@given(damaged(Rules(bonus_cards=True).bonus_deck.to_json()))
def test_decks(deck):
    with accepted_or_explained():
        assert position(Rules(bonus_cards=True, deck=deck), 0, 30).history()


@given(st.data())
def test_records(data):
    record = data.draw(damaged(json.loads((DATA / "format-1" / "record.json").read_text())))
    with accepted_or_explained():
        again = Game.from_record(record).record()
        assert Game.from_record(again).record() == again


@given(st.data())
def test_views(data):
    view = data.draw(damaged(json.loads((DATA / "view-1" / "view.json").read_text())))
    with accepted_or_explained():
        assert View.from_json(json.dumps(view)).deal_count() > 0


@given(text=mistyped((ROOT / "examples" / "table.log").read_text()))
def test_logs(saved, text):
    with accepted_or_explained():
        assert solve_case(read_file(saved(text)))["deals"] > 0


@given(data=st.data())
def test_solver_json(saved, data):
    case = data.draw(damaged(json.loads((DATA / "format-1" / "case.json").read_text())))
    with accepted_or_explained():
        assert solve_case(read_file(saved(json.dumps(case))))["deals"] > 0


@given(data=st.data())
def test_configs(saved, data):
    try:
        text = data.draw(
            mistyped(TINY_CONFIG) | damaged(load_config("champion").model_dump(exclude_none=True)).map(tomli_w.dumps)
        )
    except TypeError:  # TOML has no null
        return
    with accepted_or_explained():
        config = load_config(saved(text))
        assert load_config(saved(config.to_toml())) == config


@given(st.sampled_from(sorted(BUILT_IN.keys() - {"champion"})), mistyped("threshold=0.3,rollouts=5,policy=reader"))
def test_agent_names(name, settings):
    with accepted_or_explained():
        agent = make_agent(f"{name}:{settings}")
        assert make_agent(agent.version).version == agent.version


@pytest.mark.parametrize("read", [Game.load, load_config, read_file, lambda path: Rules(board=path)])
@pytest.mark.parametrize("text", ["{" * 20_000, " " * 5_000_000], ids=["deep", "large"])
def test_input_past_a_limit_is_refused(saved, read, text):
    with pytest.raises(CluedoError, match="limit"):
        read(saved(text))


def test_numbers_and_spaces_as_other_programs_save_them(saved):
    deck = '{"format":\xa01.0, "cards": [{"effect": "roll_again", "count": 2.0}]}'
    assert Rules(bonus_cards=True, deck=saved(deck)).bonus_deck.counts == (2, 0, 0, 0, 0)
    assert load_config(saved("steps\xa0=\xa07")).steps == 7


@pytest.mark.parametrize(
    ("text", "message"), [("# nothing", "is empty"), ("format = 'one'", "whole number"), ("format = 99", "upgrade")]
)
def test_an_empty_config_and_a_strange_format_are_told_apart(saved, text, message):
    with pytest.raises(CluedoError, match=message):
        load_config(saved(text))
