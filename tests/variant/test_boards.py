import json

import pytest

from cluedo_env import CluedoError, Game, Rules
from cluedo_env.variant.walks import neighbours
from support import DATA, position


@pytest.mark.parametrize("name", ["mansion-2012", "classic-1949"])
def test_distances_on_foot(name):
    view = Game(Rules(board=name)).view(0)
    for room, expected in json.loads((DATA / f"distances-{name}.json").read_text()).items():
        assert {goal: view.steps(room, goal) for goal in expected} == expected


def test_the_mansion_has_73_squares_113_edges_and_14_doors():
    board = Rules().floor_plan
    edges = neighbours(board)[board.centre + 1 :, board.centre + 1 :].sum() // 2
    assert (len(board.squares), edges, len(board.doors), len(board.cells("?"))) == (73, 113, 14, 6)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_users_board_plays_and_its_record_needs_no_file(tmp_path, encoding):
    path = tmp_path / "mine.json"
    text = json.dumps(Rules().floor_plan.to_json(), indent=1).replace("garage", "attic")
    path.write_text(text, encoding, newline="\r\n")
    game = position(Rules(board=path), 0, 60)
    path.unlink()
    assert "attic" in game.rules.cards
    assert Game.from_record(game.record()).history() == game.history()


def test_an_unreachable_room_is_named():
    board = Rules().floor_plan.to_json()
    board["doors"] = [door for door in board["doors"] if door["room"] != "study"]
    with pytest.raises(CluedoError, match="study cannot be reached"):
        Rules(board=board)
