"""`cluedo evaluate`."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.arena import match
from cluedo_agents.arena.entrants import checked_isolation, deals_for, entered
from cluedo_agents.arena.tables import MAX_DEALS, Played
from cluedo_agents.cli import common
from cluedo_agents.cli.stages import stages
from cluedo_agents.cli.stopping import resumable
from cluedo_agents.cli.variant import TaskName, with_rules
from cluedo_agents.pages import counted
from cluedo_agents.tasks.scoring import score_task
from cluedo_env import CluedoError, Rules, checks
from cluedo_env.batch.threads import core_count
from cluedo_env.envs.tasks import TASKS, Task, find_task
from cluedo_env.errors import printable
from cluedo_env.files import read_json, write_json
from cluedo_env.game.record import MAX_BYTES

Result = dict[str, Any]
_USUAL_DEALS = 2000
_FIRST_RECORD = "deal-0-seat-0.json"


@with_rules
def evaluate(
    variant: dict[str, Any],
    agent: Annotated[str, Argument(help="A built-in name, a run folder or checkpoint, or module:Class.")],
    against: Annotated[
        list[str] | None, Option(help="The agent in all other seats; repeat it for more matches. [default: logician]")
    ] = None,
    task: TaskName = None,
    baseline: Annotated[
        str | None, Option(help="With --task: let this agent play the same games, and report the difference.")
    ] = None,
    reference: Annotated[
        bool, Option("--reference", help="With --task: score an agent that breaks its terms, and mark the result.")
    ] = False,
    deals: Annotated[
        int | None, Option(help="Deals to play from every seat. [default: 2000, and fewer for a language model]")
    ] = None,
    seed: common.Seed = 0,
    json_file: common.JsonFile = None,
    records: Annotated[Path | None, Option(help="Save the games of the first deals in this folder.")] = None,
    record_deals: Annotated[int, Option(help="How many deals --records saves.")] = 5,
    isolate: common.Isolate = None,
    time_limit: common.TimeLimit = None,
    resume: Annotated[bool, Option("--resume", help="Reuse a language model's stored replies.")] = False,
) -> None:
    """Play each deal with AGENT in each seat in turn, and report its win rate, or its score on a task.

    Without --task, a run plays the variant that it was trained on.
    """
    rivals = against or ["logician"]
    if len(rivals) > 1 and (json_file or records):
        raise CluedoError("--json and --records are for one match; give --against once")
    if task is None and (baseline or reference):
        raise CluedoError("--baseline and --reference are for a task; add --task, or leave them out")
    if task is not None and (against or seed or variant):
        raise CluedoError("a task fixes the rules, the rivals and the deals; leave out --against, --seed and the rules")
    if deals is not None:
        checks.whole(deals, "--deals", 1, MAX_DEALS)
    recorder = _Recorder(records, checks.whole(record_deals, "--record-deals", 0, MAX_DEALS), agent)
    common.check_writable(json_file, *recorder.checked_paths())
    isolate, time_limit = checked_isolation(isolate, time_limit)
    settings = {"threads": core_count(), "isolate": isolate, "time_limit": time_limit}

    with resumable(resume):
        if task is None:
            rules = common.rules_for(variant, [agent], rivals)
            results = _play_matches(agent, rivals, rules, deals, recorder, seed=seed, **settings)
            _print_matches(results)
        else:
            results = [
                _score(agent, find_task(task), deals, recorder, baseline=baseline, reference=reference, **settings)
            ]
            _print_score(results[0])
        for result in results:
            _print_counts_and_forfeits(result)
        if json_file:
            common.write_output(json_file, results[0])


class _Recorder:
    """Saves the games of the first deals, and never over those of another run."""

    def __init__(self, folder: Path | None, deals: int, agent: str) -> None:
        self._folder = folder
        self._deals = deals
        self._agent = agent

    def checked_paths(self) -> list[Path]:
        """Return the paths in use. If they are this run's, the first record is among them, and is compared first."""
        if self._folder is None:
            return []
        first = self._folder / _FIRST_RECORD
        common.check_writable(first)
        found = list(self._folder.glob("deal-*.json"))
        if found and first not in found:
            raise self._folder_is_taken()
        return [self._folder, first, *found]

    def save(self, deals: Sequence[int], played: Played, rival: str) -> None:
        """Save those of a batch of games that are wanted. `deals` are the numbers of its deals."""
        if self._folder is None:
            return
        players = played.batch.rules.players
        records = {}
        for row in range(len(played.table)):
            index, seat = divmod(row, players)
            if deals[index] < self._deals:
                names = [self._agent if each == seat else rival for each in range(players)]
                records[self._folder / f"deal-{deals[index]}-seat-{seat}.json"] = played.record(row, names)
        for path, record in records.items():
            if path.exists() and json.dumps(read_json(path, MAX_BYTES)) != json.dumps(record):
                raise self._folder_is_taken()
        for path, record in records.items():
            write_json(path, record)

    def _folder_is_taken(self) -> CluedoError:
        return CluedoError(f"{self._folder} holds the games of another run; choose another folder for --records")


def _play_matches(
    agent: str, rivals: Sequence[str], rules: Rules, deals: int | None, recorder: _Recorder, **settings: Any
) -> list[Result]:
    def listener(rival: str, update: Callable[[int], None]) -> Callable[[int, Played], None]:
        def on_played(first: int, played: Played) -> None:
            end = first + len(played.table) // rules.players
            recorder.save(range(first, end), played, rival)
            update(end)

        return on_played

    results = []
    with entered([agent, *rivals], rules, settings["isolate"], settings["time_limit"]) as (entrant, *others):
        deals = deals or deals_for([entrant, *others], _USUAL_DEALS)
        for rival, other in zip(rivals, others, strict=True):
            with common.progress("deals", deals) as update:
                on_played = listener(rival, update)
                result = match.evaluate(entrant, other, rules, deals, on_played=on_played, must_play=True, **settings)
            results.append(result)
            entrant.keep_tables(())  # the next match has the same deals
            other.keep_tables(())
    return results


def _score(agent: str, task: Task, deals: int | None, recorder: _Recorder, **settings: Any) -> Result:
    done = 0
    total = deals or task.deals
    with stages() as report:
        report("deals", 0, total)

        def on_played(numbers: Sequence[int], played: Played, rival: str) -> None:
            nonlocal done
            recorder.save(numbers, played, rival)
            done += len(numbers)
            report("deals", done, total)

        progress = partial(report, "information states")
        return score_task(agent, task.name, deals=deals, on_played=on_played, progress=progress, **settings)


def _print_matches(results: list[Result]) -> None:
    first = results[0]
    columns = ["against", "win rate", "95% interval", "draws", "fair share", "games", "unsolved", "truncated"]
    rows = [
        [
            each["against"],
            f"{each['win_rate']:.3f}",
            common.span(each["interval"]),
            f"{each['draw_rate']:.3f}",
            f"{each['fair_share']:.3f}",
            each["games"],
            each["unsolved"],
            each["truncated"],
        ]
        for each in results
    ]
    title = f"{first['agent']} at a table of {first['players']}, {counted(first['deals'], 'deal')} from every seat"
    common.print_table(title, columns, rows)


def _print_score(result: Result) -> None:
    task = TASKS[result["task"]]
    if exact := result.get("exact"):
        cells = {"score (exploitability; 0 is best)": f"{result['score']:.4f}"}
    else:
        cells = {"score (win rate)": f"{result['score']:.3f}", "95% interval": common.span(result["score_interval"])}
    cells["wrong accusations"] = f"{result['wrong_accusation_rate']:.3f}"
    if result["steps"] is not None:
        cells["steps"] = f"{result['steps']:,}"
    if result["budget"] is not None:
        cells["budget"] = "small" if result["budget"] == task.budgets[0] else "large"
    against = "itself" if exact else result["against"]
    title = f"{result['agent']} on {task.name}-v{task.version}: {counted(result['deals'], 'deal')} against {against}"
    common.print_table(title, list(cells), [list(cells.values())])

    if paired := result.get("paired"):
        print(
            printable(f"On the same games {paired['baseline']} wins {paired['score']:.3f}."),
            f"The paired difference is {paired['difference']:+.3f} ({common.span(paired['interval'])}).",
        )
    if exact and exact["held_out_exploitability"] is not None:
        common.note(
            "the agent gives no probabilities, so they were sampled; "
            f"the true score is expected between {exact['held_out_exploitability']:.4f} and this one"
        )
    if not result["complete"]:
        common.note(f"this is a rough figure; the task's score takes all {task.deals:,} deals")
    if result["reference"]:
        reasons = "".join(f"; {reason}" for reason in result["broken_terms"])
        common.note(f"this is a reference, and no result within the task's terms{reasons}")
    elif result["steps"] is None:
        common.note("nothing is known of this agent's training, so keeping to the task's terms is up to you")


def _print_counts_and_forfeits(result: Result) -> None:
    forfeits = result["forfeits"]
    for side in match.SIDES:
        common.print_counts(result[side], result["counts"][side])
        if errors := [example["error"] for example in forfeits["examples"] if example["by"] == side]:
            common.warn(f"{result[side]} forfeited {counted(forfeits[side], 'time')}: {errors[0]}")
