import json
import runpy
import shutil

import numpy as np
import pytest
from pyarrow import parquet

from cluedo_agents.offline import export_games, export_records
from cluedo_env import CluedoError, Game, Rules
from support import DATA, ROOT, played, scripted

RECORD = DATA / "format-1" / "record.json"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.parquet"


def rows_of(path):
    return parquet.read_table(path).to_pylist()


@pytest.mark.parametrize("actions", ["full", "compact", "compact-accuse"])
def test_each_row_is_what_its_seat_saw_and_did(path, actions):
    file = DATA / "format-1" / "record.json"
    record = json.loads(file.read_text())
    counts = export_records(path, file, actions=actions, beliefs=False, events=2, skip_forced=False)
    rows = {row["step"]: row for row in rows_of(path)}
    ended = Game.load(file)
    game = Game(ended.rules, deal=ended.deal, **{key: record[key] for key in ("first", "characters", "dice", "draws")})
    for step, text in enumerate(record["actions"]):
        view = game.view(game.to_move)
        if view.seat not in view.out:
            row = rows.pop(step)
            assert (row["seat"], view.describe(row["full_action"])) == (view.seat, text)
            assert row["observation"] == view.observation(False, 2).tolist()
            assert row["mask"] == view.action_mask(actions, False).tolist()
            assert row["action"] is None or view.expand(row["action"], actions, False) == row["full_action"]
            counts["null"] -= row["action"] is None
        game.apply(text)
    assert (rows, counts["null"]) == ({}, 0)


def test_agents_games_are_whole_episodes_in_groups_of_bounded_size(path, monkeypatch):
    monkeypatch.setattr("cluedo_agents.offline._NUMBERS_IN_GROUP", 1)
    rules = Rules(3, "none")
    counts = export_games(path, ["gambler", "logician", "random"], rules, 200, actions="compact")
    table = parquet.read_table(path)
    assert len(table) == counts["decisions"] >= 200
    assert parquet.ParquetFile(path).num_row_groups == counts["games"]
    episode, reward, terminated, won = (table[name].to_numpy() for name in ("episode", "reward", "terminated", "won"))
    assert terminated.tolist() == (np.diff(episode, append=counts["episodes"]) == 1).tolist()
    assert reward.tolist() == (won & terminated).tolist()
    assert 0 < reward.sum() <= counts["games"]
    assert {(row["seat"], row["agent"][:6]) for row in rows_of(path)} == {(0, "gamble"), (1, "logici"), (2, "random")}
    assert all(sum(row["mask"]) > 1 or row["action"] is None for row in rows_of(path))
    assert Rules(**json.loads(table.schema.metadata[b"cluedo"])["rules"]) == rules


def test_a_persons_decisions_without_the_stand_ins(path, tmp_path):
    (folder := tmp_path / "study" / "anna").mkdir(parents=True)
    shutil.copy(DATA / "people-1" / "cluedo-game-1.json", folder)
    export_records(path, folder.parent, people_only=True, skip_forced=False)
    rows = rows_of(path)
    assert {(row["seat"], row["agent"]) for row in rows} == {(0, "person")}
    assert [row["step"] for row in rows if row["hinted"]] == [1]
    assert (rows[-1]["truncated"], rows[-1]["terminated"]) == (True, False)
    export_records(everybody := tmp_path / "all.parquet", folder, skip_forced=False)
    assert all(row["step"] < 2 for row in rows_of(everybody) if row["seat"] == 1)


def test_a_refusal_leaves_nothing_and_destroys_nothing(path, tmp_path):
    with pytest.raises(CluedoError, match="no records"):
        export_records(path, tmp_path)
    played(scripted(), "roll", "move kitchen").save(tmp_path / "a.json")
    Game(Rules(preset="tiny"), 0).save(tmp_path / "b.json")
    with pytest.raises(CluedoError, match=r"b\.json has other rules"):
        export_records(path, tmp_path)
    with pytest.raises(CluedoError, match="exists"):
        export_games(tmp_path / "a.json", "random")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.json", "b.json"]


@pytest.mark.parametrize("is_export", [True, False])
def test_a_file_that_is_begun_or_made_during_an_export_is_never_lost(path, is_export):
    def records():
        if is_export:
            with pytest.raises(CluedoError, match="being written"):
                export_records(path, RECORD)
        else:
            path.write_text("mine")
        yield RECORD

    if is_export:
        assert export_records(path, records())["decisions"] == len(rows_of(path))
    else:
        with pytest.raises(CluedoError, match="exists"):
            export_records(path, records())
        assert path.read_text() == "mine"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["~/x.parquet", "12:30.parquet", "run:1/x.parquet"])
def test_paths_as_people_type_them_and_folders_with_reports(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (report := tmp_path / "home" / "study" / "report").mkdir(parents=True)
    shutil.copy(RECORD, report.parent)
    (report / "results.json").write_text('{"participants": []}')
    (report / "notes.json").write_text("[]")
    assert export_records(name, "~/study")["games"] == 1
    assert rows_of(tmp_path / name.replace("~", "home"))
    assert not (tmp_path / "~").exists()


def test_the_example_writes_the_columns_of_format_1(path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["offline_dataset.py", str(path), "300"])
    runpy.run_path(str(ROOT / "examples" / "offline_dataset.py"))
    assert "256 actions" in capsys.readouterr().out
    assert (
        parquet.read_table(path).column_names == parquet.read_table(DATA / "offline-1" / "games.parquet").column_names
    )
