import errno
import json
import multiprocessing
import os
import re
import runpy
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cluedo_agents import evaluate, exact_exploitability, make_agent
from cluedo_agents.cli import main
from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.stored import checkpoints_in
from cluedo_agents.training import league
from cluedo_agents.training.config import load_config, validate
from cluedo_agents.training.episodes import count_wins
from cluedo_agents.training.trainer import Trainer
from cluedo_agents.workspace import locked
from cluedo_env import Rules
from support import DATA, ROOT, TINY_CONFIG, start

RUN = Path("runs/tiny")
FORK = multiprocessing.get_context("fork")


def test_a_run_folder_is_whole_and_never_overwritten(cluedo, refused, tiny, undrawn):
    undrawn.undo()
    assert "logician" in cluedo("train", "--config", tiny, "--seed", 5).out
    assert load_config(RUN / "config.toml").seed == json.loads((RUN / "run.json").read_text())["seed"] == 5
    assert (RUN / "curve.png").read_bytes().startswith(b"\x89PNG")
    log = EventAccumulator(str(RUN / "tensorboard")).Reload()
    assert [each.step for each in log.Tensors("win_rate/logician")] == [0, 512, 1024]
    assert {"train/value_loss", "rollout/success_rate/logician", "time/fps"} <= set(log.Tags()["tensors"])
    assert read_checkpoint(RUN).steps == 1024
    cluedo("evaluate", RUN, "--deals", 3, "--players", 5)
    assert "--resume" in refused("train", "--config", tiny)
    assert "seed = 5, and this command has 6" in refused("train", "--config", tiny, "--resume", "--seed", 6)
    with locked(RUN):
        assert "another process" in refused("train", "--out", RUN, "--resume")
    cluedo("train", "--out", RUN, "--resume", "--steps", 1280)
    assert [path.name[-4:] for path in checkpoints_in(RUN)] == ["1152", "1280"]


def test_an_edit_of_the_config_takes_effect_on_resuming_or_is_refused_by_name(cluedo, refused, tiny):
    def resume(old, new):
        tiny.write_text(TINY_CONFIG.replace("steps = 1024", "steps = 384").replace(old, new))
        return "train", "--config", tiny, "--resume"

    cluedo(*resume("384", "256"))
    cluedo(*resume("384", "384"))
    assert read_checkpoint(RUN).steps == load_config(RUN / "config.toml").steps == 384
    assert "ppo.batch = 64, and this command has 32" in refused(*resume("batch = 64", "batch = 32"))
    assert "seed = 0, and this command has 3" in refused(*resume("threads = 1", "seed = 3"))
    assert "past steps = 128" in refused(*resume("384", "128"))


def test_a_small_game_is_judged_on_its_own_rules_and_exactly(cluedo, tiny):
    shown = cluedo("train", "--config", tiny, "--preset", "tiny", "--players", 2, "--steps", 256, "--out", "my run").out
    cluedo(*shlex.split(shown.partition("run: cluedo")[2]), "--deals", 1, "--json", "found.json")
    assert Rules(**json.loads(Path("found.json").read_text())["rules"]) == Rules.preset("tiny")
    expected = exact_exploitability("my run", Rules.preset("tiny"))["exploitability"]
    assert f"{expected:.4f}" in shown
    cluedo("train", "--out", "my run", "--resume", "--steps", 384)
    points = json.loads(Path("my run/curve.json").read_text())["exploitability"]
    assert [point["steps"] for point in points] == [0, 256, 384]
    assert points[1]["exploitability"] == pytest.approx(expected)


def test_the_logged_score_counts_the_games_that_end_before_a_first_choice(monkeypatch):
    monkeypatch.setattr(league, "_MEMORY", 2000)
    env = {"board": "speed-clue", "edition": "3x3x4", "games": 256}
    policy, frozen = {"width": 48, "context": 128, "start_from": "champion"}, {"learning_rate": 1e-12}
    settings = {"env": env, "policy": policy, "ppo": frozen, "opponents": {"logician": 1}, "threads": 1}
    trainer = Trainer(validate(settings | {"steps": 12_000, "evaluation": {"against": []}}))
    trainer.train()
    expected = evaluate("champion:greedy=false", "logician", trainer.design.rules, deals=500)["win_rate"]
    assert trainer.league.scores["logician"] / 4 == pytest.approx(expected, abs=0.05)
    assert trainer.recent_games.win_rates["logician"] == pytest.approx(expected, abs=0.06)


def test_resuming_restores_the_optimiser_and_the_league(tiny, tmp_path):
    first = Trainer(load_config(tiny), tmp_path / "run")
    first.train()
    second = Trainer(load_config(tiny), tmp_path / "run")
    second.restore()
    (state, snapshots) = first.league.save()
    (restored, restored_snapshots) = second.league.save()
    assert (restored, second.curve, second.steps) == (state, first.curve, 1024)
    assert len(snapshots) == 2
    assert state["scores"]
    torch.testing.assert_close(restored_snapshots, snapshots)
    torch.testing.assert_close(*(each.learner.optimizer.tensors for each in (first, second)))


def test_the_league_draws_hard_opponents_more_often(tiny, tmp_path):
    config = validate(load_config(tiny).model_dump() | {"opponents": {"logician": 1, "gambler": 1}})
    league = Trainer(config, tmp_path).league
    (drawn,) = league.draw(0)
    logician, gambler, *_ = drawn.weights
    # Seat 0 wins. It is the learner against logicians, and a gambler at a table of two.
    seating = np.array([[None, logician, logician, logician], [gambler, None, None, None]] * 2000)
    league.learn_from(count_wins(seating, np.array([4, 2] * 2000), np.zeros(4000, int), drawn.agents))
    kept = np.exp(-0.5)
    assert league.scores == pytest.approx({"logician": kept + 4 * (1 - kept), "gambler": kept}, rel=1e-3)
    (drawn,) = league.draw(0)
    assert drawn.weights[gambler] > 3 * drawn.weights[logician]


def test_training_learns(tmp_path):
    settings = load_config("quick").model_dump() | {"steps": 70_000, "threads": 1, "opponents": {"logician": 1}}
    settings["env"]["games"] = 250
    settings["ppo"]["batch"] = 500
    settings["evaluation"]["against"] = []
    Trainer(validate(settings), tmp_path).train()
    assert evaluate(tmp_path, "logician", deals=200)["interval"][0] > 0.25


def test_training_killed_at_random_moments_always_resumes(cluedo, tiny):
    cluedo("train", "--config", tiny, "--out", "warm", "--steps", 128)  # the forks then start at once
    rng, reached = np.random.default_rng(0), [0]
    arguments = ["train", "--config", str(tiny), "--resume", "--steps", "1000000"]
    for _ in range(10):
        child = FORK.Process(target=main, args=(arguments,))
        child.start()
        child.join(rng.uniform(0.02, 0.6))
        child.kill()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        for folder in checkpoints_in(RUN):
            make_agent(folder)
        reached.append(read_checkpoint(RUN).steps if checkpoints_in(RUN) else 0)
    assert reached == sorted(reached)
    cluedo("train", "--config", tiny, "--resume", "--steps", reached[-1] + 128)
    assert read_checkpoint(RUN).steps == reached[-1] + 128


def test_ctrl_c_saves_and_says_how_to_go_on(tiny, tmp_path):
    process = start(ROOT / "train.py", "--config", tiny, "--steps", 10**8, cwd=tmp_path)
    while not checkpoints_in(tmp_path / RUN):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    err = process.communicate()[1]
    assert process.returncode == 130
    assert f"Stopped at step {read_checkpoint(tmp_path / RUN).steps:,}" in err


@pytest.mark.parametrize("writes", [1, 3, 5])
def test_a_full_disk_leaves_the_last_checkpoint_whole(cluedo, tiny, monkeypatch, writes):
    cluedo("train", "--config", tiny, "--steps", 256)
    left = iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert "No space left" in cluedo("train", "--config", tiny, "--resume", "--steps", 512, code=2).err
    assert read_checkpoint(RUN).steps == 256
    cluedo("train", "--config", tiny, "--resume", "--steps", 512)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps =", "stpes =", "did you mean 'steps'"),
        ("batch", "bacth", "did you mean 'batch'"),
        ("logician = 1", "logican = 1", "did you mean 'logician'"),
        ("[4, 2]", "7", "env.players = 7"),
        ("games = 32", "board = 'clasic-1949'", "did you mean 'classic-1949'"),
        ("games = 32", "games = 'many'", "env.games = 'many'"),
        ("[ppo]", "[ppo", "not valid TOML"),
        ("threads = 1", "device = 'abacus'", "cannot use the device"),
        pytest.param(
            "threads = 1",
            "device = 'cuda'",
            "cannot use the device 'cuda'",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU"),
        ),
    ],
)
def test_a_bad_config_gets_one_line_and_leaves_no_folder(refused, tiny, old, new, message):
    tiny.write_text(TINY_CONFIG.replace(old, new))
    assert message in refused("train", "--config", tiny)
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", ["model.safetensors", "checkpoint.json"])
def test_the_checkpoint_before_stands_in_for_a_damaged_one(cluedo, refused, tiny, name):
    def damage(folder):
        (folder / name).write_bytes((folder / name).read_bytes()[:-20])

    cluedo("train", "--config", tiny, "--steps", 256)
    before, newest = checkpoints_in(RUN)
    damage(newest)
    assert name in refused("evaluate", newest)
    assert f"{before} is used instead" in cluedo("evaluate", RUN, "--deals", 1).err
    assert f"{before} is used instead" in cluedo("train", "--out", RUN, "--resume").err
    assert read_checkpoint(RUN, whole=True).steps == 256
    assert (newest.with_name(f"damaged-{newest.name}") / name).exists()
    damage(before)
    damage(newest)
    assert name in refused("evaluate", RUN)
    assert name in refused("train", "--out", RUN, "--resume")


def test_a_checkpoint_of_a_later_release_is_not_taken_for_a_damaged_one(cluedo, refused, tiny):
    cluedo("train", "--config", tiny, "--steps", 128)
    index = checkpoints_in(RUN)[-1] / "checkpoint.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": 99}))
    assert "upgrade" in refused("train", "--out", RUN, "--resume")


def test_a_locked_picture_does_not_end_a_run(cluedo, tiny):
    cluedo("train", "--config", tiny, "--steps", 128)
    (RUN / "curve.png").unlink()
    (RUN / "curve.png").mkdir()  # it cannot be replaced either
    assert "warning: cannot write" in cluedo("train", "--out", RUN, "--resume", "--steps", 256).err
    assert read_checkpoint(RUN).steps == 256


def test_a_run_that_samples_does_so_as_an_agent(cluedo, tiny):
    cluedo("train", "--config", tiny, "--steps", 1, "--set", "evaluation.greedy=false")
    sampling, greedy = make_agent(RUN), make_agent(f"{RUN}:greedy=true")
    assert (sampling.greedy, greedy.greedy) == (False, True)
    assert greedy.version == f"{sampling.version}:greedy=true"


def hang_in_training(tiny, hung):
    class Hangs:
        def act(self, view):
            hung.set()
            time.sleep(600)

    sys.modules["hanging"] = SimpleNamespace(Hangs=Hangs)
    main(["train", "--config", str(tiny), "--set", "opponents={'hanging:Hangs'=1}"])


def test_a_second_sigterm_ends_a_run_whose_opponent_hangs(cluedo, tiny):
    hung = FORK.Event()
    child = FORK.Process(target=hang_in_training, args=(tiny, hung))
    child.start()
    assert hung.wait(120)
    for _ in range(20):
        child.terminate()
        child.join(0.5)
    child.kill()
    assert child.exitcode == -signal.SIGTERM


def test_a_stored_run_with_checkpoints_of_format_2_plays_and_resumes(cluedo):
    shutil.copytree(DATA / "format-2" / "run", "run")
    result = evaluate("run", "logician", Rules.preset("small"), deals=2)
    assert (result["greedy"], result["forfeits"]["agent"]) == (False, 0)
    assert "Trained for 384 steps" in cluedo("train", "--out", "run", "--resume", "--steps", 384).out


def test_the_example_of_self_play_trains(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["self_play.py", "10"])
    found = runpy.run_path(str(ROOT / "examples" / "self_play.py"))
    assert re.search(r"update 10: [1-9][\d,]* of", capsys.readouterr().out)
    assert all(weight.grad.isfinite().all() and weight.grad.any() for weight in found["network"].parameters())


def test_a_pickle_is_never_opened(refused):
    Path("model.zip").write_bytes(b"PK")
    assert "trust=true" in refused("evaluate", "model.zip")
    assert "never opened" in refused("train", "--set", "policy.start_from=model.zip")


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "configs").glob("*.toml")))
def test_every_shipped_config_trains(cluedo, name):
    small = "env.games=16", "ppo.rollout=2", "evaluation.against=[]", "evaluation.exact=false", "threads=1"
    config = load_config(name)
    if config.policy.start_from and "/" in config.policy.start_from:  # another run, which is not here
        small += ("policy.start_from=",)
    small += tuple(f"variants.{number}.against=[]" for number in range(len(config.variants)))
    cluedo("train", "--config", name, "--steps", 32, *(f"--set={setting}" for setting in small))
    first, last = (read_checkpoint(folder).tensors("model") for folder in checkpoints_in(Path("runs", name)))
    assert any(not torch.equal(first[key], last[key]) for key in first)
