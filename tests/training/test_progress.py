import errno
import json
import os
import re
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from cluedo_agents.training import validation
from cluedo_agents.training.episodes import RecentGames, count_wins

SHORT_GAMES = "--preset", "tiny", "--players", 2, "--set", "evaluation.exact=false"


def test_wins_are_counted_by_the_learners_seats_and_the_rivals_at_the_table():
    agents = {"a": "A", "snapshot-0": "S", "snapshot-9": "T"}
    seating = np.array([[None, "A", "A"], ["A", None, None], [None, "S", "T"], ["S", None, None]], object)
    recent = RecentGames()
    recent.add(count_wins(seating, np.array([3, 3, 3, 2]), np.array([0, 2, -1, 1]), agents))
    assert recent.win_rates == {"": 3 / 5, "itself": 1 / 2, "a": 2 / 3, "snapshots": 1 / 2}


def test_old_games_leave_the_win_rate():
    recent = RecentGames()
    for wins in (0, 300, 600):
        recent.add(Counter({("seats", ""): 600, ("wins", ""): wins}))
    assert recent.win_rates == {"": 0.75}


def test_the_console_and_tensorboard_show_the_games_being_played(cluedo, tiny):
    settings = "league.current=0", "league.snapshots=0", "env.shaping=false", "ppo.rollout=16"
    shown = cluedo("train", "--config", tiny, *SHORT_GAMES, *(f"--set={each}" for each in settings)).err
    log = EventAccumulator("runs/tiny/tensorboard").Reload()
    tags = log.Tags()["tensors"]
    figures = {tag: [float(make_ndarray(each.tensor_proto)) for each in log.Tensors(tag)] for tag in tags}
    rates = figures["rollout/success_rate"]
    assert 0 < rates[0] < 0.5
    on_console = re.findall(r"win rate (\S+) \(against logician \1\)", shown)
    assert list(map(float, on_console)) == pytest.approx(rates, abs=0.006)
    assert figures["rollout/ep_rew_mean"] == pytest.approx(rates)  # a win is the only reward
    assert 1 <= figures["rollout/ep_len_mean"][0] < 5
    assert not any(tag.startswith("league") for tag in figures)


def test_episodes_account_for_every_decision(make):
    trainer = make("env.preset=tiny", "env.players=2", "env.max_turns=1", "env.actions=compact", "opponents={}")
    totals = trainer.rollouts[0].collect(trainer.league.draw(0)[0])
    assert totals["length", ""] == totals["episodes", ""] > 64  # a game of one turn is one decision


def test_the_default_curve_has_twenty_points_and_a_closer_look_at_the_last(cluedo, tiny, monkeypatch):
    def evaluate(agent, rival, rules, deals, *_, **__):
        return {"win_rate": deals, "interval": [0, 1]}

    monkeypatch.setattr(validation, "evaluate", evaluate)
    settings = "evaluation.every=", "evaluation.deals=", "checkpoint_seconds=99", "ppo.rollout=1"
    cluedo("train", "--config", tiny, *SHORT_GAMES, "--steps", 1280, *(f"--set={each}" for each in settings))
    points = json.loads(Path("runs/tiny/curve.json").read_text())["points"]
    assert [point["steps"] for point in points] == list(range(64, 1281, 64))
    assert [point["win_rate"] for point in points] == [50] * 19 + [250]


def test_the_picture_has_intervals_only_where_they_were_measured(undrawn, monkeypatch):
    undrawn.undo()
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.extend(figure.axes[0].collections))
    points = [{"steps": steps, "against": "a", "win_rate": 0.5, "interval": [0.25, 0.75]} for steps in (1, 9)]
    validation.draw_curves({"": points}, "")
    (bars,) = drawn
    assert np.array(bars.get_segments()).tolist() == [[[1, 0.25], [1, 0.75]], [[9, 0.25], [9, 0.75]]]


def test_a_full_disk_under_tensorboard_gives_one_line_and_no_thread_dies(cluedo, tiny, monkeypatch):
    opened, writes = Path.open, iter(range(3))

    def open_until_full(path, *arguments, **keywords):
        if "tfevents" in path.name and next(writes, None) is None:
            assert threading.current_thread() is threading.main_thread()
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return opened(path, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_until_full)
        shown = cluedo("train", "--config", tiny, code=2).err
    assert re.fullmatch(r"error: cannot write \S+tfevents\S+: No space left.*--resume", shown.splitlines()[-1])
    cluedo("train", "--config", tiny, "--resume", "--steps", 256)
