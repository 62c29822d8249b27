import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from cluedo_agents import evaluate, exact_exploitability, make_sb3_env, score_task
from cluedo_agents.tasks.terms import broken_by_config
from cluedo_agents.training.config import load_config
from cluedo_agents.training.overrides import parse_override
from cluedo_env import TASKS, ArrayAgent, CluedoError, Game
from support import DATA, ROOT, python

_KEYS = ["steps=64", "env.games=16", "ppo.rollout=4", "ppo.batch=32", "threads=1", "evaluation.exact=false"]
SHORT = [word for key in [*_KEYS, "evaluation.deals=1"] for word in ("--set", key)]


class First(ArrayAgent):
    stateless = True
    actions = "compact"

    def __init__(self, **attributes):
        vars(self).update(attributes)

    def act_arrays(self, observations, masks, luck):
        return masks.argmax(axis=1)


def config_for(task, *changes):
    return load_config("quick", [parse_override(text) for text in (f"task={task}", *changes)])


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("task", TASKS.values(), ids=list(TASKS))
def test_a_config_follows_from_its_task(task):
    config = config_for(task.name)
    assert (config.steps, config.rules_to_judge()) == (task.budgets[0], task.rules)
    assert config.design.spec.encoding == task.encoding
    assert config.agent_names == ([task.rivals] if task.rivals else [])
    assert broken_by_config(task, config) == []


@pytest.mark.parametrize("task", ["race", "memory", "strangers"])
def test_two_commands_train_and_score(cluedo, task):
    assert f"cluedo evaluate {Path('runs', task)} --task {task}" in cluedo("train", "--task", task, *SHORT).out
    done = cluedo("evaluate", f"runs/{task}", "--task", task.upper(), "--deals", 3, "--json", "r.json")
    result = read("r.json")
    assert (result["task"], result["score"], result["games"]) == (task, result["win_rate"], 12)
    assert (result["steps"], result["budget"], result["reference"], result["complete"]) == (64, 500_000, False, False)
    assert result["rules"] == TASKS[task].rules.to_json()
    assert "rough figure" in done.err


def test_equilibrium_is_scored_by_exact_exploitability(cluedo):
    done = cluedo("evaluate", "gambler", "--task", "equilibrium", "--json", "r.json")
    assert "0 is best" in done.out
    assert "information states" in done.err  # an agent that must be sampled spends a long time there
    result = read("r.json")
    assert result["score"] == exact_exploitability("gambler", TASKS["equilibrium"].rules)["exploitability"] > 0
    assert (result["task"], result["score_interval"], result["against"]) == ("equilibrium", None, result["agent"])


def test_no_ordinary_evaluation_plays_the_test_deals():
    def first_deal(play):
        deals = []
        play(lambda _, played, *rival: deals.append(played.batch.game(0).deal))
        return deals[0]

    tested = first_deal(lambda note: score_task("random", "race", deals=1, on_played=note))
    assert tested == first_deal(lambda note: score_task("logician", "race", deals=2, on_played=note))
    for stream in ("evaluation", "validation"):
        assert tested != first_deal(lambda note: evaluate("random", "gambler", deals=1, stream=stream, on_played=note))  # noqa: B023


def test_wins_and_wrong_accusations_are_those_of_the_recorded_games(cluedo):
    flags = ["--deals", 8, "--records", "games", "--record-deals", 8, "--json", "r.json"]
    cluedo("evaluate", "gambler:threshold=0.1", "--task", "strangers", *flags)
    result = read("r.json")
    wins, wrong = np.zeros((2, 8, 4))
    for deal, seat in np.ndindex(8, 4):
        game = Game.load(path := f"games/deal-{deal}-seat-{seat}.json")
        assert read(path)["agents"][seat - 1] == TASKS["strangers"].test_rivals[deal]
        accused = any(event.seat == seat and event.text.startswith("accuse ") for event in game.history())
        wins[deal, seat] = game.winner == seat
        wrong[deal, seat] = accused and game.winner != seat
    assert 0 < result["wrong_accusation_rate"] == wrong.mean()
    assert list(result["win_rate_by_rival"].values()) == wins.mean(axis=1).tolist()
    assert (result["score"], result["wins"], result["deals"]) == (wins.mean(), wins.sum(), 8)


def test_forfeits_add_up_and_are_no_wrong_accusations():
    class Flaky(First):
        def act_arrays(self, observations, masks, luck):
            return np.where(luck < 0.1, masks.argmin(axis=1), masks.argmax(axis=1))

    result = score_task(Flaky(), "strangers", deals=10)
    assert 4 < result["forfeits"]["agent"] <= result["games"] * (1 - result["wrong_accusation_rate"])


def test_pairing_cancels_the_differences_between_styles():
    own = score_task("reader", "strangers", deals=200)
    other = score_task("gambler", "strangers", deals=200)
    paired = own["paired"]
    assert (paired["baseline"], paired["score"]) == ("gambler-v2", other["score"])
    assert paired["difference"] == pytest.approx(own["score"] - other["score"])
    unpaired = np.hypot(np.ptp(own["score_interval"]), np.ptp(other["score_interval"]))
    assert np.ptp(paired["interval"]) < 0.9 * unpaired
    assert other["paired"]["difference"] == 0


@pytest.mark.parametrize(
    ("task", "change", "reason"),
    [
        ("memory", "env.beliefs=true", "observes the beliefs"),
        ("memory", "env.tallies=true", "observes the tallies"),
        ("strangers", "opponents.Stranger: seed=7=1", "kept out"),
        ("strangers", "evaluation.against=[stranger:seed=10003]", "kept out"),
    ],
)
def test_a_run_that_breaks_the_terms_is_refused(cluedo, refused, task, change, reason):
    assert reason in cluedo("train", "--task", task, *SHORT, "--set", change, "--out", "run").err
    checkpoint = max(Path("run/checkpoints").glob("step-*"))
    for name in ("run", "run:greedy=false", checkpoint, checkpoint / "model.safetensors"):
        assert reason in refused("evaluate", name, "--task", task, "--json", "r.json")
    assert not Path("r.json").exists()
    assert reason in cluedo("evaluate", "run", "--task", task, "--reference", "--deals", 1, "--json", "r.json").err
    result = read("r.json")
    assert (result["reference"], result["budget"], len(result["broken_terms"])) == (True, None, 1)


def test_the_terms_of_training():
    def broken(task, *changes):
        return "; ".join(broken_by_config(TASKS[task], config_for(task, *changes)))

    assert "over the large budget" in broken("race", "steps=22000000")
    assert "weights of sleuth" in broken("race", "policy.start_from=sleuth")
    assert not broken("race", "steps=20000000", "opponents.stranger:seed=3=1", "league.current=1")
    assert not broken("strangers", "opponents.stranger:seed=4=1", "opponents.strangers:Own=1")


def test_an_agent_of_ones_own_is_judged_by_what_it_declares():
    with pytest.raises(CluedoError, match="observes the beliefs and the tallies"):
        score_task(First(), "memory")
    with pytest.raises(CluedoError, match="over the large budget"):
        score_task(First(training_steps=10**8), "race")
    for steps, budget in [(None, None), (503_808, 500_000), (10**6, 20_000_000)]:
        result = score_task(First(beliefs=False, tallies=False, training_steps=steps), "memory", deals=1)
        assert (result["steps"], result["budget"], result["reference"]) == (steps, budget, False)


def test_a_zip_of_stable_baselines3_is_judged_by_its_spaces_and_steps(cluedo, refused):
    for task in ("memory", "strangers"):
        model = MaskablePPO("MlpPolicy", make_sb3_env(2, **TASKS[task].keywords), n_steps=8, batch_size=16, n_epochs=1)
        model.learn(16).save(task)
    cluedo("evaluate", "memory.zip:trust=true", "--task", "memory", "--deals", 1, "--json", "r.json")
    assert (read("r.json")["steps"], read("r.json")["budget"]) == (16, 500_000)
    assert "observes the beliefs" in refused("evaluate", "strangers.zip:trust=true", "--task", "memory")


def test_an_agent_that_never_plays_gets_no_score(cluedo):
    done = cluedo("evaluate", "support:Cheat", "--task", "strangers", "--no-isolate", code=2)
    assert "forfeited every game" in done.err
    assert not done.out


def test_built_in_agents_are_references(cluedo):
    done = cluedo("evaluate", "sleuth", "--task", "memory", "--deals", 1, "--json", "r.json")
    assert "observes the beliefs" in done.err
    assert read("r.json")["reference"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "random", "--task", "rase"], "did you mean 'race'"),
        (["evaluate", "random", "--task", "race", "--against", "random"], "a task fixes"),
        (["evaluate", "random", "--task", "race", "--players", 3], "a task fixes"),
        (["evaluate", "random", "--task", "race", "--seed", 1], "a task fixes"),
        (["evaluate", "random", "--task", "race", "--deals", 2001], "2,000"),
        (["evaluate", "random", "--task", "equilibrium", "--baseline", "random"], "solved exactly"),
        (["evaluate", "random", "--task", "race", "--baseline", "nobody"], "unknown agent"),
        (["evaluate", "random", "--reference"], "add --task"),
        (["train", "--task", "race", "--preset", "small"], "fixes the rules"),
        (["train", "--task", "rase"], "did you mean 'race'"),
        (["sweep", "--task", "rase"], "did you mean 'race'"),
        (["sweep", "--set", "task=race,strangers"], "same task"),
    ],
)
def test_what_would_change_a_task_is_refused(refused, arguments, message):
    assert message in refused(*arguments)
    assert not Path("runs").exists()


def test_heuristics_are_scored_without_torch(tmp_path):
    program = "import sys; from cluedo_agents import score_task; score_task('random', 'strangers', deals=2)"
    python("-c", f"{program}; assert 'torch' not in sys.modules", cwd=tmp_path)


def test_a_sweep_scores_its_runs_on_the_task(cluedo):
    arms = ["--arm", "events", "--arm", "beliefs: env.beliefs=true"]
    command = ["sweep", "--task", "memory", *SHORT, *arms, "--seeds", 2, "--deals", 4, "--workers", 1, "--out", "s"]
    done = cluedo(*command)
    assert "'beliefs' breaks the terms" in done.err
    assert done.out.count("as a reference") == 1
    results = read("s/results.json")
    assert (results["task"], results["columns"]) == ("memory", ["score on memory-v1"])
    run = results["settings"][0]["runs"][1]
    stored, again = run["scores"]["score on memory-v1"], score_task(Path("s", run["folder"]), "memory", deals=4)
    assert all(stored[key] == again[key] for key in ("score", "wrong_accusation_rate", "budget"))

    cluedo(*command, "--resume", "--against", "random")
    rows = list(csv.DictReader(Path("s/results.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["reference"] for row in rows if row["column"] == "score on memory-v1"] == ["False", "True"]
    assert all(0 <= float(row["score"]) <= 1 for row in rows)


def test_a_sweep_on_equilibrium_reports_the_exploitability(cluedo):
    done = cluedo("sweep", "--task", "equilibrium", *SHORT, "--set", "policy.context=8", "--seeds", 1, "--deals", 2)
    (setting,) = read("runs/sweep/results.json")["settings"]
    score = setting["scores"]["score on equilibrium-v1"]
    assert 0.1 < score["score"] == score["exploitability"] < 1
    assert f"{score['score']:.4f}" in done.out


def test_the_stored_sweep_of_a_task_is_resumed(cluedo):
    """It leaves the number of validation deals to its default."""
    shutil.copytree(DATA / "task-1" / "sweep", "s")
    stored = read("s/results.json")["settings"][0]
    command = ["sweep", "--config", "s/runs/as-configured/config.toml", "--seeds", 1, "--deals", 3, "--out", "s"]
    assert "1 are already trained" in cluedo(*command, "--resume").err
    now = read("s/results.json")["settings"][0]
    assert (now["scores"], now["runs"], now["curve"]) == (stored["scores"], stored["runs"], stored["curve"])

    cluedo("evaluate", Path("s", now["runs"][0]["folder"]), "--task", "strangers", "--deals", 3, "--json", "r.json")
    assert read(DATA / "task-1" / "score.json").keys() <= read("r.json").keys()


def test_a_published_score_is_repeated():
    rows = csv.DictReader((ROOT / "docs" / "tasks" / "scores.csv").read_text().splitlines())
    (row,) = (row for row in rows if (row["task"], row["player"]) == ("memory-v1", "gambler"))
    result = score_task("gambler-v2", "memory")
    assert result["complete"]
    for key in ("score", "wrong_accusation_rate"):
        assert result[key] == pytest.approx(float(row[key]), abs=1e-4)
