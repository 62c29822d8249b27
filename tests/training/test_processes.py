"""Two processes on loopback, started with the variables that torchrun sets."""

import multiprocessing
import os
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

    def train_and_keep(trainer, report):
        train(trainer, report)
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


def test_two_processes_survive_a_kill_and_keep_one_network(launch):
    first, second = launch(10**8)
    while not checkpoints_in(RUN) or checkpoints_in(RUN)[-1].name < "step-000000000256":
        assert first.is_alive(), Path("errors").read_text()
        time.sleep(0.05)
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
