"""The report of a study, from people's records."""

import csv
import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from browser import LAPTOP, SMALL_PHONE
from cluedo_agents.arena.conditions import Help, PersonsGame, by_condition
from cluedo_agents.arena.people import study_results
from cluedo_agents.arena.tables import play_tables
from cluedo_agents.play.web.links import Links, Setup
from cluedo_env import Game, Rules
from report_pages import off_screen
from support import DATA

RULES = Rules(3, "none")
_ticks = itertools.count()


@pytest.fixture(scope="module")
def games():
    """Games of three, by whether seat 0, the person's, won."""
    played = play_tables(RULES, ["logician"], np.zeros((300, 1, 3), int), np.arange(300))
    return {won: [played.batch.game(row) for row in np.flatnonzero((played.winners == 0) == won)] for won in (0, 1)}


def left_when_out(seed=0):
    """The person accuses wrongly at once, and closes the page."""
    game = Game(RULES, seed, first=0)
    while 0 not in game.view(0).out:
        wanted = [action for action in game.legal_actions() if game.describe(action).startswith("accuse")]
        game.apply((wanted or game.legal_actions())[0])
    return game


def record_of(game, label, rival="gambler", **person):
    versions = [None, f"{rival}-v1", f"{rival}-v1"]
    usual = {"label": label, "started": f"2030-01-01T00:00:00.{next(_ticks):06}+00:00", "versions": versions}
    return game.record() | {"agents": [None, rival, rival], "person": usual | person}


def save(game, label, rival="gambler", forfeits=(), **person):
    """Put a game where the server would."""
    folder = Path("study", label or "")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"cluedo-game-{next(_ticks)}.json"
    path.write_text(json.dumps(record_of(game, label, rival, **person) | {"forfeits": list(forfeits)}))
    return path


def study(*players):
    played = [PersonsGame("", game, record_of(game, label)) for label, own in players for game in own]
    (only,) = by_condition(played, [Help("filled", None)] * len(played)).items()
    return study_results(*only)


def results(folder="report"):
    return json.loads(Path("study", folder, "results.json").read_text())


def rows(folder, *columns):
    with Path("study", folder, "participants.csv").open(newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def entrant(found, name="people"):
    return next(each for each in found["agents"] if each["name"] == name)


def test_one_persons_many_games_are_not_taken_for_many_peoples(games):
    won, lost = games[1][:60], games[0][:4]
    two = study(("anna", won), ("ben", lost))
    assert entrant(two)["win_rate"] == two["matchups"][0]["win_rate"] == 0.5
    assert np.ptp(entrant(two)["interval"]) > 0.9
    assert two["best"] is None
    assert two["participants"][0]["interval"][0] > 0.9
    many = study(*((str(number), [game]) for number, game in enumerate(won + lost)))
    assert entrant(many)["interval"][0] > 0.8
    assert (many["best"], entrant(many)["wrong_accusations"]) == ("people", 0)


def test_each_condition_has_a_report_of_its_own(cluedo, browse, games):
    save(games[0][0], "anna", condition={"sheet": "filled", "adviser": None})
    save(games[1][0], "anna", condition={"sheet": "filled", "adviser": None}, sheet="manual")
    save(games[1][1], "ben", "random", condition={"sheet": "filled", "adviser": None})
    save(games[1][2], "cy", condition={"sheet": "exact", "adviser": None}, sheet="filled")
    save(games[0][1], "di", condition={"sheet": "filled", "adviser": "logician"})
    out = cluedo("report", "study").out
    folders = ["report", "report-2", "report-3", "report-4"]
    assert [rows(folder, "name", "rivals", "sheet", "adviser") for folder in folders] == [
        [("anna", "gambler; gambler", "filled", "")],
        [("ben", "random; random", "filled", "")],
        [("cy", "gambler; gambler", "exact", "")],
        [("di", "gambler; gambler", "filled", "logician")],
    ]
    assert [entrant(results(folder))["win_rate"] for folder in folders] == [0.5, 1, 1, 0]
    assert "with the filled clue sheet and hints from logician" in out
    page = browse("study/report-2/report.html")
    assert "against random-v1, with the filled clue sheet and no hints" in page.inner_text(".condition")
    links = page.locator("#conditions ~ ul a").evaluate_all("links => links.map(link => link.href)")
    assert links == [Path("study", each, "report.html").absolute().as_uri() for each in folders if each != "report-2"]


def test_older_records_get_their_condition_from_the_links_or_else_from_the_sheets_used(cluedo, games):
    links = Links(Path("study"), Setup(RULES, (), "filled", None, "en"))
    links.invite(["anna", "ben"], Setup(RULES, ("gambler", "gambler"), "filled", None, "en"))
    links.invite(["cy"], Setup(RULES, ("gambler", "gambler"), "exact", "logician", "en"))
    links.save()
    for label, sheet in [("anna", "filled"), ("ben", "manual"), ("cy", "filled"), ("cy", "exact")]:
        save(games[0][next(_ticks) % 100], label, sheet=sheet, sheets_used=[sheet])
    cluedo("report", "study")
    assert rows("report", "name", "sheet", "adviser") == [("anna", "filled", ""), ("ben", "filled", "")]
    assert rows("report-2", "name", "sheet", "adviser") == [("cy", "exact", "logician")]
    shutil.move("study", "private")
    shutil.copytree("private", "study", ignore=shutil.ignore_patterns(".*", "report*"))
    assert "the help offered is not recorded" in cluedo("report", "study").out
    assert rows("report-3", "name", "sheet", "games") == [("cy", "exact", "2")]


def test_a_new_version_of_a_rival_is_another_condition_and_a_missing_version_is_not(cluedo, games):
    save(games[0][0], "anna")
    save(games[0][1], "anna", versions=[])
    save(games[0][2], "anna", versions=[None, "gambler-v2", "gambler-v2"])
    cluedo("report", "study")
    assert [results(each)["games"] for each in ("report", "report-2", "report-3")] == [1, 1, 1]
    shutil.rmtree("study")
    save(games[0][0], "anna")
    save(games[0][1], "anna", versions=[])
    cluedo("report", "study")
    assert [each["name"] for each in results()["agents"]] == ["gambler-v1", "people"]
    assert results()["games"] == 2


def test_only_invited_people_with_a_result_are_participants(cluedo, browse, games):
    links = Links(Path("study"), Setup(RULES, (), "filled", None, "en"))
    links.invite(["p1", "p2", "p3", "p10"], Setup(RULES, ("gambler", "gambler"), "filled", None, "en"))
    links.save()
    save(games[1][0], None)
    assert "no finished game of a participant" in cluedo("report", "study", code=2).err
    for label, game in [("p10", games[0][0]), ("p2", games[0][1]), ("p1", games[0][2]), ("p3", Game(RULES, 0))]:
        save(game, label)
    run = cluedo("report", "study")
    assert "left out 1 game that no participant played" in run.err
    assert "3 games by 3 participants" in run.out
    assert entrant(results())["win_rate"] == 0
    assert rows("report", "name") == [("p1",), ("p2",), ("p10",)]
    page = browse("study/report/report.html")
    assert page.locator(".people tr + tr th").all_inner_texts() == ["p1", "p2", "p10"]
    assert "have not won, lost or drawn a game: p3." in page.inner_text("body")
    assert not Path("study/report-2").exists()


def test_somebody_who_only_left_games_still_counts_in_the_worst_case(games):
    found = study(("anna", games[1][:1]), ("ben", [Game(RULES, 0)]))
    assert (entrant(found)["win_rate"], found["win_rate_if_unfinished_lost"]) == (1, 0.5)


def test_the_draws_in_the_table_are_those_in_the_text(cluedo, browse, games):
    solved = games[0][0]
    save(solved, "anna", forfeits=[{"seat": solved.winner, "step": 0, "error": "OSError: down"}])
    for game in (left_when_out(), *games[1][:2]):
        save(game, "anna")
    out = cluedo("report", "study").out
    found = results()
    assert [found[key] for key in ("games", "draws", "unsolved", "abandoned", "stand_in_wins")] == [4, 2, 0, 1, 1]
    assert (entrant(found)["win_rate"], entrant(found)["draw_rate"]) == (0.5, 1 / 4)
    assert entrant(found, "gambler-v1")["draw_rate"] == 3 / 8
    for text in (out, browse("study/report/report.html").inner_text("body")):
        assert text.count("In 2 games no entrant won: 1 won by a stand-in after an agent's forfeit and 1 left") == 1
        assert "unsolved" not in text
        assert "No game was drawn" not in text


def test_leaving_lost_games_does_not_make_people_best(games):
    """The two agents share each game that was left, so they score 0.3 each to people's 0.4, and not 0.2."""
    own = [*games[1][:2], left_when_out(0), left_when_out(1), left_when_out(2)]
    found = study(*((f"p{number}", own) for number in range(30)))
    assert (entrant(found)["win_rate"], entrant(found)["draw_rate"]) == pytest.approx((0.4, 0))
    assert found["best"] is None


def test_a_folder_keeps_its_condition_as_games_come_and_go(cluedo, games):
    first = save(Game(RULES, 0), "anna", "logician")
    save(games[0][0], "ben", "random")
    Path("study/report-3").mkdir()
    Path("study/report-3/results.json").write_text('{"mine": 1}')
    assert "no report yet: against logician-v1" in cluedo("report", "study").err
    for label, rival, count in [("anna", "logician", 1), ("cy", "gambler", 3), ("ben", "random", 4)]:
        for game in games[1][:count]:
            save(game, label, rival)
        cluedo("report", "study")
        assert [rows(each, "name") for each in ("report", "report-2")] == [[("anna",)], [("ben",)]]
    shutil.rmtree(first.parent)
    assert "study/report is an older report" in cluedo("report", "study").err
    assert [rows(each, "name") for each in ("report", "report-2", "report-4")] == [[("anna",)], [("ben",)], [("cy",)]]
    assert results("report-3") == {"mine": 1}


def test_a_pooled_report_of_an_earlier_release_is_replaced(cluedo):
    shutil.copytree(DATA / "study-1", "study")
    assert len(results()["participants"]) == 3
    assert "older report" not in cluedo("report", "study").err
    assert [rows(each, "name", "rivals") for each in ("report", "report-2")] == [
        [("anna", "logician; logician")],
        [("ben", "random; random")],
    ]


@pytest.mark.parametrize("width", [LAPTOP, SMALL_PHONE])
def test_the_command_reads_a_folder_as_people_leave_it(cluedo, refused, browse, games, width):
    shutil.copytree(DATA / "people-1", "study")
    assert "no finished game" in refused("report", "study")
    for number, game in enumerate(games[0][:3] + games[1][:3]):
        path = save(game, ["a" * 40, "<b>=ben"][number % 2])
        shutil.copy(path, f"study/copy-{number}.json")
    backup = json.loads(path.read_text())
    Path("study/backup.json").write_text(json.dumps(backup | {"actions": backup["actions"][:2]}))
    Path("study/notes.json").write_text("[]")
    Path("study").rename("my study")
    for _ in range(2):
        run = cluedo("report", "my study")
        assert run.err.count("warning: left out") == 1
        assert "6 games by 2 participants" in run.out
        assert "unfinished" not in run.out
        assert "'my study/report/report.html'" in run.out
    page = browse("my study/report/report.html", width)
    assert "<b>=ben" in page.inner_text("body")
    assert off_screen(page) == []


def test_one_persons_own_games_need_no_label(cluedo, games):
    save(games[1][0], None)
    assert "1 game by 1 participant" in cluedo("report", "study").out
    save(games[0][0], "anna")
    cluedo("report", "study")
    assert rows("report", "name") == [("anna",)]


def test_stored_records_with_and_without_a_condition_open(cluedo):
    shutil.copytree(DATA / "people-2", "study/anna", ignore=shutil.ignore_patterns("cluedo-links"))
    shutil.copy(DATA / "people-2" / "cluedo-links", "study/.cluedo-links")
    shutil.copytree(DATA / "people-3", "study/newer")
    assert "left out" not in cluedo("report", "study").err
    assert rows("report", "name", "rivals", "sheet") == [("anna", "logician; stranger", "filled")]
    assert results()["condition"]["help_recorded"]
