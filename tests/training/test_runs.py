import errno
import json
import multiprocessing
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import torch

from cluedo_agents import evaluate, make_agent
from cluedo_agents.cli import main
from cluedo_agents.networks.checkpoint import checkpoints_in, read_checkpoint
from cluedo_agents.training.config import load_config, validate
from cluedo_agents.training.trainer import Trainer
from cluedo_agents.workspace import locked
from support import ROOT, TINY_CONFIG, start

RUN = Path("runs/tiny")


def test_a_run_folder_is_whole_and_never_overwritten(cluedo, refused, tiny):
    assert "logician" in cluedo("train", "--config", tiny, "--seed", 5).out
    assert load_config(RUN / "config.toml").seed == json.loads((RUN / "run.json").read_text())["seed"] == 5
    assert (RUN / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert list((RUN / "tensorboard").glob("events.*"))
    assert read_checkpoint(RUN).steps == 1024
    cluedo("evaluate", RUN, "--deals", 3, "--players", 5)
    assert "--resume" in refused("train", "--config", tiny)
    assert "another 'seed'" in refused("train", "--config", tiny, "--resume", "--seed", 6)
    with locked(RUN):
        assert "another process" in refused("train", "--config", tiny, "--resume")
    cluedo("train", "--out", RUN, "--resume", "--steps", 1280)
    assert [path.name[-4:] for path in checkpoints_in(RUN)] == ["1152", "1280"]


def test_resuming_restores_the_optimiser_and_the_league(tiny, tmp_path):
    first = Trainer(load_config(tiny), tmp_path / "run")
    first.train(lambda *_: None)
    second = Trainer(load_config(tiny), tmp_path / "run")
    (state, snapshots) = first.league.save()
    (restored, restored_snapshots) = second.league.save()
    assert (restored, second.curve, second.steps) == (state, first.curve, 1024)
    assert len(snapshots) == 2
    assert state["scores"]
    torch.testing.assert_close(restored_snapshots, snapshots)
    torch.testing.assert_close(*(each.model.policy.optimizer.state_dict()["state"] for each in (first, second)))


def test_the_league_draws_hard_opponents_more_often(tiny, tmp_path):
    config = validate(load_config(tiny).model_dump() | {"opponents": {"logician": 1, "gambler": 1}})
    league, rng = Trainer(config, tmp_path).league, np.random.default_rng(0)
    logician, gambler, *_ = league.opponents(0, rng)
    league.learn_from([{"opponents": [logician] * 3, "won": True}, {"opponents": [gambler] * 3, "won": False}] * 2000)
    weights = league.opponents(0, rng)
    assert weights[gambler] > 2 * weights[logician]


def test_training_learns(tmp_path):
    settings = load_config("quick").model_dump() | {"steps": 100_000, "threads": 1, "opponents": {"logician": 1}}
    settings["env"]["games"] = 256
    settings["ppo"]["batch"] = 512
    settings["evaluation"]["against"] = []
    Trainer(validate(settings), tmp_path).train(lambda *_: None)
    assert evaluate(tmp_path, "logician", deals=200)["interval"][0] > 0.25


def test_training_killed_at_twenty_random_moments_always_resumes(cluedo, tiny):
    cluedo("train", "--config", tiny, "--out", "warm", "--steps", 128)  # the forks then start at once
    rng, reached = np.random.default_rng(0), [0]
    arguments = ["train", "--config", str(tiny), "--resume", "--steps", "1000000"]
    for _ in range(20):
        child = multiprocessing.get_context("fork").Process(target=main, args=(arguments,))
        child.start()
        child.join(rng.uniform(0.02, 1.0))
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


@pytest.mark.parametrize("writes", [1, 2, 3, 5])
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
    ],
)
def test_a_bad_config_gets_one_line_and_leaves_no_folder(refused, tiny, old, new, message):
    tiny.write_text(TINY_CONFIG.replace(old, new))
    assert message in refused("train", "--config", tiny)
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", ["model.safetensors", "checkpoint.json"])
def test_a_damaged_checkpoint_gets_one_line(cluedo, refused, tiny, name):
    cluedo("train", "--config", tiny, "--steps", 128)
    path = checkpoints_in(RUN)[-1] / name
    path.write_bytes(path.read_bytes()[:-20])
    assert name in refused("evaluate", RUN)
    assert name in refused("train", "--out", RUN, "--resume")


def test_a_pickle_is_never_opened(refused):
    Path("model.zip").write_bytes(b"PK")
    assert "never opened" in refused("evaluate", "model.zip")


def test_every_shipped_config_is_valid():
    assert {load_config(path.stem).steps > 0 for path in (ROOT / "configs").glob("*.toml")} == {True}
