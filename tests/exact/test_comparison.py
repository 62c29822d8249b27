"""The comparison of algorithms, through OpenSpiel's own code."""

import runpy

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import policy_aggregator
from open_spiel.python.pytorch import nfsp

from cluedo_agents import exact_exploitability
from cluedo_agents.exact.response import measure_plan
from cluedo_env import CluedoError
from cluedo_env.variant.rules import PRESETS
from support import ROOT


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setitem(PRESETS, "least", PRESETS["tiny"] | {"edition": "1x1x3", "max_turns": 3})
    return runpy.run_path(str(ROOT / "benchmarks" / "compare_algorithms.py"))


def test_the_exported_tree_is_the_same_game(script):
    run = script["Run"]("least", 0, None, 0.01)
    script["cfr_plus"](run)
    game = pyspiel.load_efg_game(script["as_efg"](run.tree))
    uniform = policy.UniformRandomPolicy(pyspiel.load_game("cluedo(preset=least)"))
    expected = exact_exploitability(uniform)["exploitability"]
    assert pyspiel.exploitability(game, pyspiel.UniformRandomPolicy(game)) == pytest.approx(expected)

    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(run.points[-1]["samples"] // (2 * run.tree.nodes)):
        solver.evaluate_and_update_policy()
    assert run.points[-1]["exploitability"] == pytest.approx(pyspiel.exploitability(game, solver.average_policy()))


def test_nfsp_is_measured_as_it_plays(script):
    run = script["Run"]("least", 0, None, 1)
    agents = script["nfsp_agents"](env := run.environment(), 0)

    class Average(policy.Policy):
        def action_probabilities(self, state, player_id=None):
            env.set_state(state)
            with (agent := agents[state.current_player()]).temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
                return dict(enumerate(agent.step(env.get_time_step(), is_evaluation=True).probs))

    measured = measure_plan(run.tree, script["nfsp_plan"](run, agents))
    assert measured["agent_values"] == pytest.approx(
        exact_exploitability(Average(env.game, [0, 1]))["agent_values"], abs=1e-5
    )


def test_psro_is_measured_as_openspiel_mixes_its_policies(script):
    run = script["Run"]("least", 0, None, 0.2)
    solver = script["psro_solver"](run)
    solver.iteration()
    weights = [[0.3, 0.7], [0.8, 0.2]]
    solver.get_meta_strategies = lambda: np.array(weights)
    mixed = policy_aggregator.PolicyAggregator(run.spiel_game).aggregate([0, 1], solver.get_policies(), weights)
    measured = measure_plan(run.tree, script["psro_plan"](run, solver, []))
    assert measured["agent_values"] == pytest.approx(exact_exploitability(mixed)["agent_values"])


def test_one_call_compares_all_and_a_second_resumes(script, tmp_path):
    script["main"](tmp_path, ["least"], seed=[1], steps=1, seconds=0.05, measurements=2)
    table, runs = (
        (tmp_path / "table.md").read_text(),
        {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*")},
    )
    assert [line.split(" | ")[1] for line in table.splitlines()[2:]] == ["PPO", "MMD", "CFR+", "NFSP", "PSRO"]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")

    with pytest.raises(CluedoError, match="add --resume"):
        script["main"](tmp_path, ["least"], seed=[1])
    script["main"](tmp_path, ["least"], seed=[1], steps=1, seconds=0.05, measurements=2, resume=True)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*")} == runs
    assert (tmp_path / "table.md").read_text() == table
    script["main"](tmp_path, ["least"], ["cfr+"], seed=[1], seconds=0.01, resume=True)
    assert len(list(tmp_path.glob("runs/*"))) == len(runs) + 1
