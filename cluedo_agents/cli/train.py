"""`cluedo train`."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from cluedo_agents.cli.common import command, print_table, progress, span
from cluedo_agents.cli.variant import TaskName, warn_of_broken_terms, with_rules
from cluedo_env.errors import printable, require_extra


@contextmanager
def _stopping_gently(stop_soon: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM asks the run to save and stop. A second ends it, even if an opponent hangs."""

    def handle(*_: object) -> None:
        stop_soon()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    handlers = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@with_rules
def train(
    variant: dict[str, Any],
    task: TaskName = None,
    config: Annotated[str | None, Option(help="A TOML file, or a shipped config's name. [default: quick]")] = None,
    out: Annotated[Path | None, Option(help="The run folder. [default: runs/ and the task's or config's name]")] = None,
    steps: Annotated[int | None, Option(help="Learner decisions in all, in place of the config's.")] = None,
    seed: Annotated[int | None, Option(help="In place of the config's.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in the folder, if there is one.")] = False,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any config key, such as ppo.entropy=0.05.")
    ] = None,
    trust: Annotated[bool, Option("--trust", help="Import the modules that a resumed run names.")] = False,
) -> None:
    """Train an agent. The flags of a variant override the config's."""
    require_extra("train", "training")
    from cluedo_agents.training.overrides import Override, parse_override
    from cluedo_agents.training.processes import joined
    from cluedo_agents.training.run_folder import settle_config, strange_code
    from cluedo_agents.training.trainer import Trainer
    from cluedo_agents.workspace import locked

    run = out or Path("runs", Path(config or task or "quick").stem)
    flags = {("task",): task, ("steps",): steps, ("seed",): seed}
    flags |= {("env", key): value for key, value in variant.items()}
    overrides = [parse_override(text) for text in changes or ()]
    overrides += [Override(path, value) for path, value in flags.items() if value is not None]

    with joined() as processes:
        first = processes.is_first
        settings = processes.from_first(settle_config(run, config, overrides, resume, trust) if first else None)
        trainer = Trainer(settings, run, processes)
        if first:
            warn_of_broken_terms(settings)
        with (
            locked(run) if first else nullcontext(),
            progress("training", settings.steps) if first else nullcontext(print) as update,
            _stopping_gently(trainer.stop_soon),
        ):
            trainer.train(
                lambda done, rates: update(done, "  ".join(f"{name} {rate:.2f}" for name, rate in rates.items()))
            )
    if not first:
        return
    if trainer.steps < settings.steps:
        again = command("cluedo", "train", "--out", run, "--resume", *["--trust"] * bool(strange_code(settings)))
        print(
            f"Stopped at step {trainer.steps:,}. Continue with: {again}",
            file=sys.stderr,
        )
        raise typer.Exit(130)
    print(f"Trained for {trainer.steps:,} steps in {trainer.seconds:.0f} s.")
    if last := [point for point in trainer.curve if point["steps"] == trainer.steps]:
        rows = [(point["against"], f"{point['win_rate']:.3f}", span(point["interval"])) for point in last]
        print_table("On the validation deals:", ["against", "win rate", "95% interval"], rows)
    for point in trainer.validation.exploitability:
        if point["steps"] == trainer.steps:
            print(printable(f"Exact exploitability, by {point['against']}: {point['exploitability']:.4f}"))
    agent = run if trainer.design.is_built_in else f"{run}:trust=true"
    match = ["--task", settings.task] if settings.task else ["--against", "gambler"]
    print(f"For fresh deals, run: {command('cluedo', 'evaluate', agent, *match)}")
