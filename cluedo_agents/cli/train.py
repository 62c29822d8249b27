"""`cluedo train`."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from cluedo_agents.cli.common import command, print_table, progress, span
from cluedo_agents.cli.variant import TaskName, warn_of_broken_terms, with_rules
from cluedo_agents.workspace import locked, one_run
from cluedo_env.errors import printable, require_extra
from cluedo_env.files import user_path

if TYPE_CHECKING:
    from cluedo_agents.training.trainer import Trainer


@contextmanager
def _importing_quickly() -> Iterator[None]:
    """Keep the garbage collector off the objects that torch's import makes. Its passes over them cost over a second."""
    if "torch" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)  # nor need it take the rest apart when the process ends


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
    with _importing_quickly():
        from cluedo_agents.training.launch import on_all_cores
        from cluedo_agents.training.overrides import Override, parse_override
        from cluedo_agents.training.processes import joined
        from cluedo_agents.training.run_folder import settle_config
        from cluedo_agents.training.trainer import Trainer

    run = user_path(out) if out else Path("runs", Path(config or task or "quick").stem)
    flags: dict[tuple[str, ...], Any] = {("task",): task, ("steps",): steps, ("seed",): seed}
    flags |= {("env", key): value for key, value in variant.items()}
    overrides = [parse_override(text) for text in changes or ()]
    overrides += [Override(path, value) for path, value in flags.items() if value is not None]

    with one_run(resume), joined() as launched:
        settings = settle_config(run, config, overrides, resume, trust) if launched.is_first else None
        settings = launched.from_first(settings)
        by_torchrun = launched.count > 1
        with nullcontext(launched) if by_torchrun else on_all_cores(settings) as processes:
            trainer = Trainer(settings, run, processes)
            if not processes.is_first:
                with _stopping_gently(trainer.stop_soon):
                    trainer.train()
                return
            warn_of_broken_terms(settings)
            with locked(run), progress("training", settings.steps) as update, _stopping_gently(trainer.stop_soon):
                trainer.train(lambda done, _: _show_progress(update, trainer))
    if trainer.steps < settings.steps:
        _say_how_to_resume(trainer, run, by_torchrun)
        raise typer.Exit(130)
    _print_results(trainer, run)


def _show_progress(update: Callable[..., None], trainer: "Trainer") -> None:
    """Show the win rates of the latest games in training, in all and against each rival."""
    from cluedo_agents.training.episodes import ALL

    rates = trainer.recent_games.win_rates
    if not rates:
        update(trainer.steps, "no game has ended yet")
        return
    overall = rates.pop(ALL)
    by_rival = ", ".join(f"{name} {rate:.2f}" for name, rate in rates.items())
    update(trainer.steps, printable(f"win rate {overall:.2f} (against {by_rival})"))


def _say_how_to_resume(trainer: "Trainer", run: Path, by_torchrun: bool) -> None:
    from cluedo_agents.training.run_folder import strange_code

    flags = ["--out", run, "--resume"]
    if strange_code(trainer.config):
        flags.append("--trust")
    if by_torchrun:
        how = f"Continue with the same torchrun command, ending in: train {command(*flags)}"
    else:
        how = f"Continue with: {command('cluedo', 'train', *flags)}"
    print(f"Stopped at step {trainer.steps:,}. {how}", file=sys.stderr)


def _print_results(trainer: "Trainer", run: Path) -> None:
    print(f"Trained for {trainer.steps:,} steps in {trainer.seconds:.0f} s.")
    last = [point for point in trainer.curve if point["steps"] == trainer.steps]
    if last:
        rows = [(point["against"], f"{point['win_rate']:.3f}", span(point["interval"])) for point in last]
        print_table("On the validation deals:", ["against", "win rate", "95% interval"], rows)
    for point in trainer.validation.exploitability:
        if point["steps"] == trainer.steps:
            print(printable(f"Exact exploitability, by {point['against']}: {point['exploitability']:.4f}"))
    agent = run if trainer.design.is_built_in else f"{run}:trust=true"
    task = trainer.config.task
    match = ["--task", task] if task else ["--against", "gambler"]
    print(f"For fresh deals, run: {command('cluedo', 'evaluate', agent, *match)}")
