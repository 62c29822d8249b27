"""The report of a study, from people's records."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from browser import PHONE
from cluedo_agents.arena.people import PersonsGame, study_results
from cluedo_agents.arena.tables import play_tables
from cluedo_env import Game, Rules
from support import DATA


@pytest.fixture(scope="module")
def games():
    """A person in seat 0 against two gamblers, by whether the person won."""
    played = play_tables(Rules(3), ["logician", "gambler"], np.tile([0, 1, 1], (400, 1, 1)), np.arange(400))
    return {won: [played.batch.game(row) for row in np.flatnonzero((played.winners == 0) == won)] for won in (0, 1)}


def record_of(game, label):
    return game.record() | {"agents": [None, "gambler", "gambler"], "person": {"label": label, "hints": [0]}}


def study(*players):
    return study_results([PersonsGame("", game, record_of(game, label)) for label, own in players for game in own])


def people(results):
    return next(each for each in results["agents"] if each["name"] == "people")


def test_one_persons_many_games_are_not_taken_for_many_peoples(games):
    won, lost = games[1][:60], games[0][:4]
    two = study(("anna", won), ("ben", lost))
    assert people(two)["win_rate"] == two["matchups"][0]["win_rate"] == 0.5
    assert np.ptp(people(two)["interval"]) > 0.9
    assert two["best"] is None
    assert two["participants"][0]["interval"][0] > 0.9
    many = study(*((str(number), [game]) for number, game in enumerate(won + lost)))
    assert people(many)["interval"][0] > 0.8
    assert (many["best"], people(many)["wrong_accusations"]) == ("people", 0)


def test_wins_over_weak_agents_make_no_lead_over_a_strong_one(games):
    weak = {"agents": [None, "random", "random"]}
    records = [
        PersonsGame("", game, record_of(game, str(number)) | change)
        for number in range(20)
        for game, change in [(games[0][number], {}), *((each, weak) for each in games[1][:3])]
    ]
    found = study_results(records)
    leads = {(each["agent"], each["minus"]): each["difference"] for each in found["differences"]}
    assert (people(found)["win_rate"], leads) == (0.75, {("gambler", "people"): 0.5, ("people", "random"): 1})


def test_leaving_a_game_that_is_lost_does_not_hide_the_loss(games):
    game = Game(Rules(3, "none"), 0, first=0)
    untouched = game.copy()
    while 0 not in game.view(0).out:
        wanted = [action for action in game.legal_actions() if game.describe(action).startswith("accuse")]
        game.apply((wanted or game.legal_actions())[0])
    found = study(("anna", [game, untouched]))
    assert (found["games"], found["unfinished"], people(found)["win_rate"], people(found)["draw_rate"]) == (1, 1, 0, 0)


def test_the_command_reads_a_folder_as_a_study_leaves_it(cluedo, refused, browse, games):
    shutil.copytree(DATA / "people-1", "my study")
    assert "no finished game" in refused("report", "my study")
    for number, game in enumerate(games[0][:3] + games[1][:3]):
        label = ["anna", "<b>=ben"][number % 2]
        for name in (f"cluedo-game-{number + 2}.json", f"copy-{number}.json"):
            Path("my study", name).write_text(json.dumps(record_of(game, label)))
    Path("my study/notes.json").write_text("[]")
    for _ in range(2):
        run = cluedo("report", "my study")
        assert run.err.count("left out") == 1
        assert "6 games by 3 participants" in run.out
        assert "'my study/report/report.html'" in run.out
    page = browse("my study/report/report.html", PHONE)
    assert "<b>=ben" in page.inner_text("body")
    assert "leave out 1 unfinished game." in page.inner_text("body")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
