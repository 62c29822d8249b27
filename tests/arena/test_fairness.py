"""No instance meets a deal twice, and every failure is one forfeit."""

import threading
from pathlib import Path

import numpy as np
import pytest

import arena_agents
from arena_agents import FAULTS, BatchPooler, Pooler, failing, first_legal, throw
from cluedo_agents import evaluate, make_agent
from cluedo_agents.arena.entrants import enter
from cluedo_env import CluedoError, Game, Rules, StopRun

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited every game")
SHORT = Rules(max_turns=8)
POOLERS = ["Pooler", "ResetPooler", "BatchPooler", "ArrayPooler"]


def games_of(*arguments, **keywords):
    """The result of `evaluate`, and the record of each game."""
    records = []

    def keep(_, played):
        records.extend(played.record(row, []) for row in range(len(played.winners)))

    return evaluate(*arguments, **keywords, on_played=keep, isolate=False), records


@pytest.mark.parametrize("kind", POOLERS)
@pytest.mark.parametrize("live", [False, True])
def test_no_instance_meets_a_deal_twice_in_a_match(kind, live):
    agent = getattr(arena_agents, kind)() if live else f"arena_agents:{kind}"
    for _ in range(2):  # nor does a live agent carry one match's deals into the next
        assert evaluate(agent, agent, SHORT, deals=6, isolate=False)["forfeits"]["examples"] == []


@pytest.mark.parametrize("kind", ["Pooler", "ArrayPooler"])
def test_the_poolers_do_notice_a_shared_instance(kind):
    agent = getattr(arena_agents, kind)()
    agent.stateless = True
    assert evaluate(agent, "logician", SHORT, deals=1)["forfeits"]["agent"] >= 3


def test_copies_still_batch_across_deals_and_our_agents_are_not_copied():
    BatchPooler.sizes.clear()
    evaluate(BatchPooler(), "logician", Rules(max_turns=4), deals=30, isolate=False)
    assert max(BatchPooler.sizes) > 1
    assert all(enter(name, Rules()).shared for name in ("gambler", "search", "champion"))


@pytest.mark.parametrize(("isolate", "cause"), [(None, "cannot be sent"), (False, "cannot be copied")])
def test_an_agent_that_cannot_be_sent_or_copied_is_told_what_to_declare(isolate, cause):
    agent = Pooler()
    agent.lock = threading.Lock()
    with pytest.raises(CluedoError, match=f"{cause}.*lock.*stateless = True"):
        evaluate(agent, "logician", SHORT, deals=1, isolate=isolate)


@pytest.mark.parametrize(
    ("method", "error"),
    [
        (method, error)
        for method in ("reset", "act", "act_batch", "act_arrays")
        for error in FAULTS
        if (method, error) != ("reset", "IllegalActionError")
    ],
)
def test_every_failure_is_one_forfeit_and_nobody_is_asked_twice(method, error):
    agent, asked = failing(method, FAULTS[error])
    result = evaluate(agent, "logician", SHORT, deals=4, isolate=False)
    assert result["forfeits"]["agent"] == asked["decisions"] == 16
    assert (result["wins"], result["forfeits"]["against"]) == (0, 0)
    assert result["forfeits"]["examples"][0]["error"].startswith(error)


@pytest.mark.parametrize("answer", [ValueError("no"), "stay", "dance", 10**30, -1, 0.0, None, [0]])
def test_one_bad_item_of_a_batch_forfeits_its_game_alone(answer):
    class Picky(Pooler):
        stateless = True

        def act_batch(self, views):
            return [answer if view.seat == 2 else first_legal(view) for view in views]

    class PickyArrays(arena_agents.Sampler):
        stateless = True

        def act_arrays(self, observations, masks, luck, context):
            return [answer if seat == 2 else mask.argmax() for seat, mask in zip(context.seats, masks, strict=True)]

    for agent in (Picky(), PickyArrays()):
        _, records = games_of(agent, "logician", SHORT, deals=2)
        assert [len(record.get("forfeits", ())) for record in records] == [0, 0, 1, 0] * 2


@pytest.mark.parametrize("method", ["reset", "act", "act_batch", "act_arrays"])
def test_ctrl_c_and_stop_run_are_no_forfeits(method):
    for error in (KeyboardInterrupt(), StopRun("later"), ExceptionGroup("tasks", [ValueError(), StopRun("later")])):
        with pytest.raises((KeyboardInterrupt, StopRun)):
            evaluate(failing(method, lambda error=error: throw(error))[0], "logician", deals=1, isolate=False)
    with pytest.raises(StopRun):
        evaluate(failing("act_batch", lambda: [StopRun("later")])[0], "logician", deals=1)


@pytest.mark.parametrize("rules", [Rules(3), Rules.preset("speed-clue")])
def test_a_forfeit_at_the_accusation_puts_the_seat_out_and_the_game_goes_on(rules):
    class Choker:
        def __init__(self):
            self.logician = make_agent("logician")

        def act(self, view):
            assert view.phase != "accuse"
            return self.logician.act(view)

    result, records = games_of(Choker(), "notetaker", rules, deals=4)
    assert result["wins"] == 0
    assert result["forfeits"]["agent"] > 0
    for record in records:
        game = Game.from_record(record)
        for forfeit in record.get("forfeits", ()):
            assert forfeit["seat"] in game.view(0).out
            assert game.winner not in (None, forfeit["seat"])
            assert record["actions"][forfeit["step"]].startswith("accuse ")


def test_a_stand_in_that_is_the_last_player_wins_nothing():
    result, _ = games_of(failing("reset", FAULTS["ValueError: no"])[0], "random", Rules.preset("small"), deals=100)
    assert (result["wins"], result["last_player"], result["draws"]) == (0, 0, 0)
    assert result["unsolved"] > 0


def test_the_record_of_a_forfeit_has_the_earlier_ones_and_the_games_own_start():
    result, records = games_of("logician", "support:Cheat", SHORT, deals=1)
    examples = [each["record"] for each in result["forfeits"]["examples"]]
    assert sorted(len(record["forfeits"]) for record in examples) == [1, 2, 3]
    for record in examples:
        assert record["forfeits"] == records[0]["forfeits"][: len(record["forfeits"])]
        assert record["agents"] == ["logician-v1", *["support:Cheat"] * 3]
        game = Game.from_record(record)
        assert (game.first, game.to_move) == (records[0]["first"], record["forfeits"][-1]["seat"])


def test_random_makes_every_suggestion_through_act():
    game, agent = Game(Rules(board="none", edition="3x3x4", players=3), 0), make_agent("random")
    view = game.view(game.to_move)
    agent.reset(view.seat, np.random.default_rng(0))
    assert {agent.act(view) for _ in range(500)} == set(view.legal_actions())


@pytest.mark.parametrize("name", ["notetaker", "gambler", "search:rollouts=1"])
def test_the_heuristics_peek_at_every_position_through_act(name):
    game, agent = Game(Rules(2), 0), make_agent(name)
    agent.reset(0, np.random.default_rng(0))
    while (view := game.view(game.to_move)).phase != "peek":
        game.apply(agent.act(view))
    assert len({agent.act(view) for _ in range(100)}) == len(view.legal_actions()) == 4


def test_escape_codes_reach_neither_the_terminal_nor_the_files(cluedo):
    runs = [
        cluedo("evaluate", "arena_agents:Loud", "--deals", 1, "--no-isolate", code=2),
        cluedo("tournament", "arena_agents:Loud", "logician", "--deals", 1, "--no-isolate", "--out", "t"),
    ]
    texts = [run.out + run.err for run in runs] + [
        Path("t", name).read_text() for name in ("agents.csv", "report.html")
    ]
    assert all("loud" in text or "wiped" in text for text in texts)
    assert all(line.isprintable() for text in texts for line in text.split("\n"))


@pytest.mark.parametrize("name", ["champion:path=1", "champion:version=1", "search:policy=1", "gambler:settings=1"])
def test_any_setting_gets_a_clear_error(name):
    with pytest.raises(CluedoError):
        make_agent(name)
