"""`cluedo sweep`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import resumable
from cluedo_agents.workspace import work_folder
from cluedo_env import CluedoError, checks
from cluedo_env.errors import require_extra

if TYPE_CHECKING:
    from cluedo_agents.sweep.runs import Column, Run
    from cluedo_agents.sweep.settings import Setting

MAX_RUNS = 10_000
_DEFAULT_FOLDER = Path("runs/sweep")
_DEFAULT_OPPONENTS = ("logician", "gambler")

Texts = list[str] | None


def sweep(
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
    deals: common.Deals = 1000,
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

    deals = checks.whole(deals, "--deals", 1, MAX_DEALS)
    workers = None if workers is None else checks.whole(workers, "--workers", 1, MAX_RUNS)
    settings = read_settings(config, keys or (), arms or ())
    seeds = checks.whole(seeds, "--seeds", 1, MAX_RUNS // len(settings))
    with resumable(resume):
        columns = _columns(settings, against or (), challenger or ())
        with work_folder(out, _DEFAULT_FOLDER, MARKER, resume, common.note) as out:
            runs = lay_out(out.absolute(), settings, seeds, columns, deals)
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


def _columns(settings: Sequence["Setting"], against: Sequence[str], challengers: Sequence[str]) -> list["Column"]:
    from cluedo_agents.registry import make_agent, version_of
    from cluedo_agents.sweep.runs import Column

    configs = [setting.config for setting in settings]
    in_curves = [name for config in configs for name in config.evaluation.against]
    rivals = [name.strip() for name in against or in_curves or _DEFAULT_OPPONENTS]
    challengers = [name.strip() for name in challengers]
    names = [*rivals, *challengers, *(name for config in configs for name in config.agent_names)]
    # Making each agent also refuses a wrong name now, not after hours.
    versions = {name: version_of(make_agent(name)) for name in dict.fromkeys(names)}
    columns = [Column(name, versions[name]) for name in rivals]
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
    def cell(score: dict[str, Any] | None, measure: str = "win_rate", digits: int = 3) -> str:
        if not score:
            return "failed"
        return f"{score[measure]:.{digits}f}" + (f" ({common.span(score['interval'])})" if score["interval"] else "")

    rows = [
        (setting["name"], len(setting["runs"]), *(cell(setting["scores"].get(name)) for name in results["columns"]))
        for setting in results["settings"]
    ]
    intervals = "with 95% intervals over the seeds" if results["seeds"] > 1 else "with no intervals, from one seed"
    title = f"Win rates on {results['deals']:,} fresh deals a run, {intervals}"
    common.print_table(title, ["setting", "seeds", *results["columns"]], rows)
    exact = [
        (setting["name"], point["against"], cell(point, "exploitability", 4))
        for setting in results["settings"]
        for point in {point["against"]: point for point in setting["exploitability"]}.values()
    ]
    if exact:
        common.print_table(f"Exact exploitability at the last step, {intervals}", ["setting", "by", "mean"], exact)
    scores = [score for row in results["settings"] for run in row["runs"] for score in run["scores"].values()]
    if forfeits := sum(score["forfeits"] for score in scores):
        print(f"note: these games had {forfeits:,} forfeits; runs.csv says where")
