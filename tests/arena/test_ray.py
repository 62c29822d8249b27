"""A cluster of two nodes, both on this machine's loopback address."""

import socket
import time
from pathlib import Path

from arena_agents import Keyed
from cluedo_agents.arena.workers import environment_for
from cluedo_agents.workspace import RUN_VARIABLES, one_run
from support import start

# In a process of its own, since Ray reads these settings when it is imported and changes signal handlers.
CLUSTER = """
import sys
from ray._private.node import Node
from ray.cluster_utils import Cluster

# The API server asks cloud metadata addresses where it is running, even with usage statistics off.
assert callable(Node.start_api_server)
Node.start_api_server = lambda *_, **__: None
node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
second = cluster.add_node(**node)
print(cluster.address, flush=True)
input()
cluster.remove_node(second, allow_graceful=False)
print("killed", flush=True)
sys.stdin.read()
cluster.shutdown()
"""
LOCAL_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_health_check_period_ms": "500",
}
COMMAND = ["tournament", "logician", "arena_agents:Keyed", "--deals", 4, "--max-turns", 8, "--out"]


def test_a_cluster_that_lacks_the_key_and_loses_a_node_gives_the_same_results(cluedo, tmp_path, monkeypatch):
    cluster = start("-c", CLUSTER, cwd=tmp_path, env=LOCAL_ONLY, stdin=-1, stderr=None)
    try:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        monkeypatch.setenv("MY_KEY", "secret")
        cluedo(*COMMAND, "here", "--workers", 1)
        Path("hold").touch()
        run = start("-m", "cluedo_agents", *COMMAND, "there", "--ray", address, cwd=tmp_path, env=LOCAL_ONLY)
        while len(list(Path("there/chunks").glob("0*.json"))) < 2:
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.02)
        print(file=cluster.stdin, flush=True)
        assert cluster.stdout.readline() == "killed\n"
        assert not Path("there/results.json").exists()
        Path("hold").unlink()
        assert run.wait(timeout=200) == 0, run.stderr.read()
    finally:
        cluster.communicate()
    assert b"forfeits/" not in Path("here/results.json").read_bytes()
    assert Path("there/results.json").read_bytes() == Path("here/results.json").read_bytes()


def test_workers_get_the_runs_variables_and_the_declared_keys_alone(monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    with one_run(resume=True):
        assert environment_for([Keyed(), object()]).keys() == {"MY_KEY", *RUN_VARIABLES}


def test_an_address_with_no_cluster_is_refused_at_once(refused):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound but not listening
        assert "no Ray cluster answers" in refused(*COMMAND, "t", "--ray", f"127.0.0.1:{ours.getsockname()[1]}")
