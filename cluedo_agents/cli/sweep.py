"""`cluedo sweep`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import resumable
from cluedo_agents.cli.variant import TaskName, warn_of_broken_terms
from cluedo_agents.workspace import work_folder
from cluedo_env import CluedoError, checks
from cluedo_env.envs.tasks import TASKS, Task, find_task
from cluedo_env.errors import require_extra

if TYPE_CHECKING:
    from cluedo_agents.sweep.runs import Column, Run, TaskColumn
    from cluedo_agents.sweep.settings import Setting

MAX_RUNS = 10_000
_DEFAULT_FOLDER = Path("runs/sweep")
_DEFAULT_OPPONENTS = ("logician", "gambler")
_USUAL_DEALS = 1000

Texts = list[str] | None


def sweep(
    task: TaskName = None,
    config: Annotated[str, Option(help="A TOML file, or a shipped config's name.")] = "quick",
    keys: Annotated[
        Texts, Option("--set", metavar="KEY=A,B", help="A config key and its values. All combinations are trained.")
    ] = None,
    arms: Annotated[
        Texts, Option("--arm", metavar="'NAME: KEY=A; KEY=B'", help="A named set of changes, to compare with others.")
    ] = None,
    seeds: Annotated[int, Option(help="Runs of each setting, with seeds that count up from the config's.")] = 3,
    out: Annotated[Path | None, Option(help="The sweep's folder. [default: runs/sweep, then runs/sweep-2]")] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the sweep in the folder, or add seeds, values or columns to it.")
    ] = False,
    against: Annotated[
        Texts, Option(help="Score each run against a table of this agent. [default: those of evaluation.against]")
    ] = None,
    challenger: Annotated[Texts, Option(help="Also score this agent against a table of each run's copies.")] = None,
    deals: Annotated[
        int | None, Option(help="Deals to score each run on. [default: 1000, or all of a task's test deals]")
    ] = None,
    workers: Annotated[int | None, Option(help="Runs at a time. [default: as many as the cores hold]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Ray cluster: HOST:PORT or auto.")] = None,
) -> None:
    """Train settings with several seeds each, and compare them."""
    for extra in ("sweep", "train"):
        require_extra(extra, "a sweep")
    from cluedo_agents.arena.tables import MAX_DEALS
    from cluedo_agents.sweep.folder import MARKER, lay_out
    from cluedo_agents.sweep.report import summarise, write_reports
    from cluedo_agents.sweep.settings import read_settings

    workers = None if workers is None else checks.whole(workers, "--workers", 1, MAX_RUNS)
    keys = keys or []
    if task is not None:
        keys = [f"task={find_task(task).name}", *keys]
    settings = read_settings(config, keys, arms or ())
    declared = _common_task(settings)
    if deals is None:
        deals = declared.deals if declared else _USUAL_DEALS
    deals = checks.whole(deals, "--deals", 1, declared.deals if declared else MAX_DEALS)
    seeds = checks.whole(seeds, "--seeds", 1, MAX_RUNS // len(settings))
    with resumable(resume):
        columns = _columns(settings, declared, against or (), challenger or ())
        with work_folder(out, _DEFAULT_FOLDER, MARKER, resume, common.note) as out:
            runs = lay_out(out.absolute(), settings, seeds, columns, deals)
            for setting in settings:
                warn_of_broken_terms(setting.config, f"the setting {setting.name!r}")
            # Seed by seed, so that a sweep that is cut short has tried every setting.
            errors = _finish_all([row[number] for number in range(seeds) for row in runs], workers, ray)
            results = summarise(out.absolute(), settings, runs, errors)
            files = write_reports(out, results)
    _print(results)
    print(f"Written to {out}: {', '.join(files)}")
    if errors:
        folder, error = next(iter(errors.items()))
        raise CluedoError(
            f"{len(errors)} of {seeds * len(settings)} runs failed; results.json has each reason, and --resume "
            f"tries them again. The first, {folder.relative_to(out.absolute())}: {error}"
        )


def _common_task(settings: Sequence["Setting"]) -> Task | None:
    name, *others = {setting.config.task for setting in settings}
    if others:
        raise CluedoError("the settings of one sweep must have the same task; run a sweep for each")
    return TASKS[name] if name else None


def _columns(
    settings: Sequence["Setting"], task: Task | None, against: Sequence[str], challengers: Sequence[str]
) -> list["Column | TaskColumn"]:
    from cluedo_agents.registry import make_agent, version_of
    from cluedo_agents.sweep.runs import Column, TaskColumn

    configs = [setting.config for setting in settings]
    if not against and task is None:
        against = [name for config in configs for name in config.evaluation.against] or _DEFAULT_OPPONENTS
    rivals = [name.strip() for name in against]
    challengers = [name.strip() for name in challengers]
    names = [*rivals, *challengers, *(name for config in configs for name in config.agent_names)]
    # Making each agent also refuses a wrong name now, not after hours.
    versions = {name: version_of(make_agent(name)) for name in dict.fromkeys(names)}
    columns: list[Column | TaskColumn] = [TaskColumn(task)] if task else []
    columns += [Column(name, versions[name]) for name in rivals]
    columns += [Column(name, versions[name], challenges=True) for name in challengers]
    return list(dict.fromkeys(columns))


def _finish_all(runs: Sequence["Run"], workers: int | None, ray: str | None) -> dict[Path, str]:
    """Returns why runs failed, by their folders."""
    from cluedo_agents.sweep.workers import on_cores, on_ray
    from cluedo_env.batch.threads import core_count

    untrained = [run for run in runs if not run.read()]
    trained = [run for run in runs if run.read()]
    print(f"{len(runs):,} runs, of which {len(trained):,} are already trained", file=sys.stderr)
    workers = workers or max(core_count() // max(run.config.threads or core_count() for run in runs), 1)
    # A node may not have a trained run's files, so those runs are scored here.
    sources = [on_cores(untrained + trained, workers)]
    if ray is not None and untrained:
        sources = [on_ray(untrained, ray), on_cores(trained, workers)]
    errors: dict[Path, str] = {}
    done = 0
    with common.progress("runs", len(runs)) as update:
        for source in sources:
            with closing(source):
                for run, error in source:
                    errors |= {run.folder: error} if error else {}
                    update(done := done + 1, f"({len(errors)} failed)" if errors else "")
    return errors


def _print(results: dict[str, Any]) -> None:
    def cell(score: dict[str, Any] | None) -> str:
        if not score:
            return "failed"
        text = f"{score['win_rate']:.3f}" if "win_rate" in score else f"{score['exploitability']:.4f}"
        if score["interval"]:
            text += f" ({common.span(score['interval'])})"
        return f"{text}, as a reference" if score.get("broken_terms") else text

    rows = [
        (setting["name"], len(setting["runs"]), *(cell(setting["scores"].get(name)) for name in results["columns"]))
        for setting in results["settings"]
    ]
    intervals = "with 95% intervals over the seeds" if results["seeds"] > 1 else "with no intervals, from one seed"
    if results["task"]:
        title = f"Scores on {results['deals']:,} of {TASKS[results['task']].deals:,} test deals, {intervals}"
    else:
        title = f"Win rates on {results['deals']:,} fresh deals a run, {intervals}"
    common.print_table(title, ["setting", "seeds", *results["columns"]], rows)
    exact = [
        (setting["name"], point["against"], cell(point))
        for setting in results["settings"]
        for point in {point["against"]: point for point in setting["exploitability"]}.values()
    ]
    if exact and not results["task"]:
        common.print_table(f"Exact exploitability at the last step, {intervals}", ["setting", "by", "mean"], exact)
    scores = [score for row in results["settings"] for run in row["runs"] for score in run["scores"].values()]
    if forfeits := sum(score["forfeits"] for score in scores):
        print(f"note: these games had {forfeits:,} forfeits; runs.csv says where")
