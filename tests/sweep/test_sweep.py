import csv
import json
import shutil
import time
from pathlib import Path

import pytest
from filelock import FileLock

from cluedo_agents import evaluate, exact_exploitability
from cluedo_agents.sweep import runs, workers
from cluedo_agents.sweep.settings import read_settings
from cluedo_env import Rules
from cluedo_env.files import write_atomic
from support import DATA, python, start

SAMPLE = DATA / "sweep-1"
# In this game even an untrained network wins some deals and loses others.
KEYS = ["steps=256", "env.preset=tiny", "env.players=2", "evaluation.against=random"]
SMALL = [*(word for key in KEYS for word in ("--set", key)), "--deals", 40]
RULES = Rules.preset("tiny")
OWN_NETWORK = """
import torch

class Net(torch.nn.Linear):
    def __init__(self, spec):
        super().__init__(spec.observation_size, 1 + spec.action_count)

    def forward(self, observations):
        outputs = super().forward(observations)
        return outputs[:, 1:], outputs[:, :1]
"""
ONE_NODE = """
import sys
from ray._private.node import Node
from ray.cluster_utils import Cluster

# The API server asks cloud metadata addresses where it is running, even with usage statistics off.
assert callable(Node.start_api_server)
Node.start_api_server = lambda *_, **__: None
node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1", "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=node)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
LOCAL_ONLY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def results(folder="s"):
    return json.loads(Path(folder, "results.json").read_text())


def table(name):
    return list(csv.DictReader(Path("s", name).read_text(encoding="utf-8-sig").splitlines()))


def test_a_sweep_trains_scores_and_grows(cluedo, refused, tiny):
    command = ["sweep", "--config", tiny, *SMALL, "--workers", 1, "--out", "s", "--challenger", "gambler"]
    assert "no intervals" in cluedo(*command, "--set", "ppo.entropy=0.01", "--seeds", 1).out
    first = Path(results()["settings"][0]["runs"][0]["folder"])
    assert "add --resume" in refused(*command, "--set", "ppo.entropy=0.01", "--seeds", 1)
    command.append("--resume")
    done = cluedo(*command, "--set", "ppo.entropy=0.5,1e-2", "--seeds", 2)
    assert "4 runs, of which 1 are already trained" in done.err
    high, low = results()["settings"]
    assert (high["changes"], low["runs"][0]["folder"]) == ({"ppo.entropy": 0.5}, first.as_posix())

    weights = [
        file.read_bytes()
        for file in Path("s").glob("runs/*/*/checkpoints/*/model.safetensors")
        if int(file.parent.name[5:])
    ]
    assert len(set(weights)) == len(weights) >= 4
    run = high["runs"][1]
    again = evaluate("gambler", Path("s", run["folder"]), RULES, deals=40, seed=run["seed"])
    assert (run["seed"], run["scores"]["one gambler against it"]["win_rate"]) == (1, again["win_rate"])
    assert 0 < again["win_rate"] < 1
    rates = [each["scores"]["one gambler against it"]["win_rate"] for each in high["runs"]]
    assert float(table("results.csv")[1]["win_rate"]) == pytest.approx(sum(rates) / 2)
    assert [len(table(name)) for name in ("results.csv", "runs.csv")] == [4, 8]
    assert {(row["set.ppo.entropy"], row["seeds"]) for row in table("curves.csv")} == {("0.5", "2"), ("0.01", "2")}
    exact = [exact_exploitability(Path("s", each["folder"]), RULES)["exploitability"] for each in high["runs"]]
    assert float(table("exploitability.csv")[1]["exploitability"]) == pytest.approx(sum(exact) / 2)
    assert Path("s/curves.png").read_bytes().startswith(b"\x89PNG")

    before = results()
    for smaller in (["--set", "ppo.entropy=0.5,0.01", "--seeds", 1], ["--set", "ppo.entropy=0.5,0.2", "--seeds", 2]):
        assert "leaves out the finished run" in refused(*command, *smaller)
    assert results() == before


def test_only_resuming_reuses_and_it_compares_versions(cluedo, refused, tiny):
    cluedo("train", "--config", tiny, "--steps", 1, "--out", "rival")
    command = ["sweep", "--config", tiny, *SMALL, "--seeds", 1, "--set", "opponents={rival=1}"]
    cluedo(*command)
    first = {file: file.read_bytes() for file in Path("runs/sweep").rglob("*.*") if file.is_file()}
    fresh = cluedo(*command).err
    assert "0 are already trained" in fresh
    assert "--resume --out runs/sweep\n" in fresh
    (scores,) = Path("runs/sweep-2").glob("runs/*/*/scores.json")

    def rate_after(change):
        stored = json.loads(scores.read_text())
        stored["scores"]["against random"] |= change
        scores.write_text(json.dumps(stored))
        cluedo(*command, "--resume")
        return results("runs/sweep-2")["settings"][0]["scores"]["against random"]["win_rate"]

    assert rate_after({"win_rate": 1.0}) == 1  # it was not played again
    assert rate_after({"agent": "random-v0"}) < 1
    assert [each["win_rate"] for each in json.loads(scores.read_text())["earlier_scores"]] == [1]
    assert first == {file: file.read_bytes() for file in first}
    cluedo("train", "--out", "rival", "--resume", "--steps", 256)
    assert "it has rival = 'network-" in refused(*command, "--resume")


def test_a_failed_run_is_reported_and_the_others_go_on(cluedo, tiny):
    arms = ["--arm", "lost: policy.start_from=nowhere", "--arm", "@sum(1) $x$"]
    done = cluedo("sweep", "--config", tiny, *SMALL, *arms, "--seeds", 1, "--workers", 1, "--out", "s", code=2)
    assert "1 of 2 runs failed" in done.err.splitlines()[-1]
    lost, other = results()["settings"]
    assert "nowhere" in lost["failed"][0]["error"]
    assert (len(lost["runs"]), len(other["runs"])) == (0, 1)
    assert [row["setting"] for row in table("results.csv")] == ["'@sum(1) $x$"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--against", "gamblr"], "did you mean 'gambler'"),
        (["--set", "opponents.gamblr=1"], "did you mean 'gambler'"),
        (["--seeds", 0], "--seeds"),
        (["--set", "ppo.clip=0.1,2"], "ppo.clip=2"),
        (["--out", "."], "is not empty"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(refused, tiny, arguments, cause):
    assert cause in refused("sweep", "--config", tiny, *arguments)
    assert list(Path().iterdir()) == [Path(tiny.name)]


def test_a_killed_sweep_leaves_no_workers_and_continues(cluedo, tiny, tmp_path):
    command = ["sweep", "--config", tiny, "--set", "steps=1920", "--set", "evaluation.against=[]"]
    command += ["--seeds", 2, "--deals", 2, "--out", "s"]
    sweep = start("-m", "cluedo_agents", *command, "--workers", 2, cwd=tmp_path)
    while not (saved := [file for file in Path("s").glob("runs/*/*/checkpoints/step-*") if int(file.name[5:])]):
        assert sweep.poll() is None, sweep.stderr.read()
        time.sleep(0.02)
    sweep.kill()
    sweep.communicate(timeout=60)  # the workers hold its pipes until they end
    run = saved[0].parents[1]
    with FileLock(run / ".lock", timeout=60):
        assert not (run / runs.SCORES).exists()
    description = (run / "run.json").stat().st_mtime_ns
    cluedo(*command, "--workers", 1, "--resume")
    assert [each["steps"] >= 1920 for each in results()["settings"][0]["runs"]] == [True, True]
    assert (run / "run.json").stat().st_mtime_ns == description


def test_a_node_without_the_folder_sends_the_run_back(tiny, tmp_path):
    (setting,) = read_settings(tiny, KEYS, [])
    run = runs.Run(tmp_path / "elsewhere" / "seed-0", setting.config, [runs.Column("random", "random-v1")], 40)
    error, files = workers.finish_on_node(run, tmp_path / "elsewhere", {})
    assert (error, run.folder.exists()) == (None, False)
    write_atomic(run.folder / "begun", "here")
    workers.keep_files(run, files)
    assert list(run.folder.parent.glob("unfinished-*/seed-0/begun"))
    again = evaluate(run.folder, "random", RULES, deals=40)
    assert 0 < run.read()["scores"]["against random"]["win_rate"] == again["win_rate"]


def test_the_stored_sample_opens_and_is_resumed(cluedo, refused):
    shutil.copytree(SAMPLE, "s")
    config = "s/runs/ppo.entropy-0.01/config.toml"
    command = ["sweep", "--config", config, "--set", "ppo.entropy=0.01,0.05", "--seeds", 2, "--out", "s"]
    command += ["--resume", "--deals"]
    assert "4 are already trained" in cluedo(*command, 20).err
    stored = results(SAMPLE)["settings"]
    for now, then in zip(results()["settings"], stored, strict=True):
        assert (now["name"], now["curve"]) == (then["name"], then["curve"])
        assert [run | {"scores": 0} for run in now["runs"]] == [run | {"scores": 0} for run in then["runs"]]
    cluedo(*command, 1, "--workers", 1)
    assert results()["settings"][0]["runs"][0]["scores"]["against random"]["games"] == 2
    scores = Path("s/runs/ppo.entropy-0.05/seed-1/scores.json")
    for content, cause in [('{"format": 2}', "upgrade"), ('{"scores": 1}', "delete it")]:
        scores.write_text(content)
        assert cause in refused(*command, 1)


def test_a_ray_cluster_gives_the_same_scores(cluedo, tiny, tmp_path):
    command = ["sweep", "--config", tiny, *SMALL, "--seeds", 2, "--out"]
    cluedo(*command, "here", "--workers", 1)
    cluster = start("-c", ONE_NODE, cwd=tmp_path, env=LOCAL_ONLY, stdin=-1, stderr=None)
    try:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        python("-m", "cluedo_agents", *command, "there", "--ray", address, cwd=tmp_path, env=LOCAL_ONLY)
    finally:
        cluster.communicate()
    for name in ("results.csv", "curves.csv"):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes()


def test_a_network_of_ones_own_is_scored_but_a_strangers_is_not_imported(cluedo, tiny, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("swept_net.py").write_text(OWN_NETWORK)
    command = ["sweep", "--config", tiny, *SMALL, "--set", "policy.network=swept_net:Net", "--seeds", 1, "--out", "s"]
    cluedo(*command)
    for file in Path("s").glob("runs/*/*/checkpoints/*/checkpoint.json"):
        file.write_text(file.read_text().replace("swept_net:Net", "stranger:Network"))
    Path("stranger.py").write_text("open('imported', 'w')")
    assert "if you trust it" in cluedo(*command, "--resume", "--against", "logician", code=2).err
    assert not Path("imported").exists()
