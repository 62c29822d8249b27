"""Runs in two processes: on loopback with the variables that torchrun sets, or as `cluedo train` starts them."""

import multiprocessing
import os
import signal
import socket
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
import torch
from torch import distributed

from cluedo_agents.cli import main
from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.stored import checkpoints_in
from cluedo_agents.training import launch as launching
from cluedo_agents.training import processes
from cluedo_agents.training.config import validate
from cluedo_agents.training.trainer import Trainer

RUN = Path("run")


def take_part(rank, port, arguments):
    os.environ.update(RANK=str(rank), WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    if rank:
        Path("elsewhere").mkdir(exist_ok=True)
        os.chdir("elsewhere")  # as on another machine, with neither the config nor the run
    sys.stderr = Path("errors").open("w", buffering=1)  # noqa: SIM115
    train, restore = Trainer.train, Trainer.restore

    def train_and_keep(trainer, *report):
        train(trainer, *report)
        torch.save((trainer.network.state_dict(), torch.from_numpy(trainer.rollouts[0].games.observations)), "kept")

    def slow_to_restore(trainer):
        time.sleep(1.5 * (rank == 0))  # longer than the timeout below, as a long validation is
        restore(trainer)

    Trainer.train, Trainer.restore = train_and_keep, slow_to_restore
    join = distributed.init_process_group

    def join_with_little_patience(backend):
        join(backend)
        distributed.distributed_c10d._set_pg_timeout(timedelta(seconds=0.5))

    distributed.init_process_group = join_with_little_patience
    main(["train", "--out", str(RUN), "--resume", *map(str, arguments)])


@pytest.fixture
def launch(cluedo, tiny):
    started = []

    def both(steps):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        arguments = "--config", tiny.name, "--steps", steps, "--set", "evaluation.against=[]"
        for rank in range(2):
            started.append(multiprocessing.get_context("fork").Process(target=take_part, args=(rank, port, arguments)))
            started[-1].start()
        return started[-2:]

    cluedo("train", "--config", tiny, "--out", "warm", "--steps", 128)  # the forks then start at once
    yield both
    for process in started:
        process.kill()


def wait_for_updates(process):
    while not checkpoints_in(RUN) or checkpoints_in(RUN)[-1].name < "step-000000000256":
        assert process.is_alive()
        time.sleep(0.05)


def test_two_processes_survive_a_kill_and_keep_one_network(launch):
    first, second = launch(10**8)
    wait_for_updates(first)
    second.kill()
    first.join(120)
    assert first.exitcode == 2
    assert "another process of this run has stopped" in Path("errors").read_text()

    steps = read_checkpoint(RUN, whole=True).steps + 256
    for process in launch(steps):
        process.join(120)
        assert process.exitcode == 0
    (weights, games), (other_weights, other_games) = torch.load("kept"), torch.load("elsewhere/kept")
    assert read_checkpoint(RUN).steps == steps
    torch.testing.assert_close(weights, other_weights, rtol=0, atol=0)
    torch.testing.assert_close(weights, read_checkpoint(RUN).tensors("model"), rtol=0, atol=0)
    assert len(games) == len(other_games) == 16
    assert not torch.equal(games, other_games)
    assert not Path("elsewhere", RUN).exists()


def test_a_run_that_is_stopped_under_torchrun_says_to_go_on_with_it(launch):
    first, second = launch(10**8)
    wait_for_updates(first)
    second.terminate()
    first.join(120)
    assert first.exitcode == 130
    assert "the same torchrun command, ending in: train --out run --resume" in Path("errors").read_text()


@pytest.fixture
def on_two_cores(cluedo, tiny, monkeypatch):
    """The arguments of a tiny run, for which `cluedo train` starts a second process."""
    monkeypatch.setattr(processes, "core_count", lambda: 2)
    monkeypatch.setattr(launching, "_FEWEST_ROWS", 8)
    return "train", "--config", str(tiny), "--out", str(RUN), "--resume", "--set", "threads=2"


@pytest.mark.skipif(sys.platform != "linux", reason="only a fork inherits the patches")
def test_a_runs_own_processes_share_the_work_and_keep_one_network(cluedo, on_two_cores, monkeypatch):
    train = Trainer.train

    def train_and_compare(trainer, *report):
        train(trainer, *report)
        own = trainer.network.state_dict(), trainer.league.scores, trainer.curve, len(trainer.rollouts[0].games)
        found[:] = trainer.processes.gather(own)

    found = []
    monkeypatch.setattr(Trainer, "train", train_and_compare)
    settings = "env.games=33", "evaluation.against=[logician,random]", "league.exploit_steps=1"
    for steps in (256, 512):
        cluedo(*on_two_cores, "--steps", steps, *(f"--set={setting}" for setting in settings))
    (weights, scores, curve, games), (other_weights, other_scores, other_curve, other_games) = found
    torch.testing.assert_close(weights, other_weights, rtol=0, atol=0)
    torch.testing.assert_close(weights, read_checkpoint(RUN).tensors("model"), rtol=0, atol=0)
    assert (scores, curve) == (other_scores, other_curve)
    assert [point["against"] for point in curve] == ["logician", "random"] * 3
    assert (games, other_games) == (17, 16)
    assert not multiprocessing.active_children()


@pytest.mark.skipif(sys.platform != "linux", reason="only a fork inherits the patches")
@pytest.mark.parametrize(
    ("failure", "message"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(1), "has stopped")]
)
def test_the_failure_of_a_further_process_ends_the_run_with_one_line(
    refused, on_two_cores, monkeypatch, failure, message
):
    restore = Trainer.restore
    monkeypatch.setattr(Trainer, "restore", lambda trainer: failure() if trainer.processes.rank else restore(trainer))
    assert message in refused(*on_two_cores)


@pytest.mark.skipif(sys.platform != "linux", reason="only a fork inherits the patches")
def test_no_process_outlives_a_killed_run(on_two_cores):
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)  # every process of the run inherits the writing end
    first = context.Process(target=main, args=([*on_two_cores, "--steps", str(10**8)],))
    first.start()
    writer.close()
    wait_for_updates(first)
    os.kill(first.pid, signal.SIGKILL)
    assert reader.poll(60)  # the end of the file, once nobody holds that end
    first.join()


def test_a_run_stays_in_one_process_where_more_would_not_do(monkeypatch):
    monkeypatch.setattr(processes, "core_count", lambda: 16)
    changes = [{}, {"threads": 2}, {"ppo": {"batch": 64}}, {"device": "cuda"}, {"opponents": {"mine:Agent": 1}}]
    assert [launching.process_count(validate(each)) for each in changes] == [5, 2, 1, 1, 1]
