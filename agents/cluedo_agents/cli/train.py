"""`cluedo train`."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from cluedo_agents.cli.common import print_table, progress, span
from cluedo_env.errors import require_extra


def train(
    config: Annotated[str | None, Option(help="A TOML file, or a shipped config's name. [default: quick]")] = None,
    out: Annotated[Path | None, Option(help="The run folder. [default: runs/ and the config's name]")] = None,
    steps: Annotated[int | None, Option(help="Learner decisions in all, in place of the config's.")] = None,
    seed: Annotated[int | None, Option(help="In place of the config's.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the run in the folder, if there is one.")] = False,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any config key, such as ppo.entropy=0.05.")
    ] = None,
) -> None:
    """Train a MaskablePPO agent."""
    require_extra("train", "training")
    from cluedo_agents.training.overrides import Override, parse_override
    from cluedo_agents.training.run_folder import settle_config
    from cluedo_agents.training.trainer import Trainer
    from cluedo_agents.workspace import locked

    run = out or Path("runs", Path(config or "quick").stem)
    overrides = [parse_override(text) for text in changes or ()]
    overrides += [Override((key,), value) for key, value in {"steps": steps, "seed": seed}.items() if value is not None]
    settings = settle_config(run, config, overrides, resume)
    trainer = Trainer(settings, run)

    def stop_soon(*_: Any) -> None:
        trainer.stopping = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with locked(run), progress("training", settings.steps) as update:
        handlers = {number: signal.signal(number, stop_soon) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            trainer.train(
                lambda done, rates: update(done, "  ".join(f"{name} {rate:.2f}" for name, rate in rates.items()))
            )
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    if trainer.steps < settings.steps:
        print(f"Stopped at step {trainer.steps:,}. Continue with: cluedo train --out {run} --resume", file=sys.stderr)
        raise typer.Exit(130)
    last = [point for point in trainer.curve if point["steps"] == trainer.steps]
    print_table(
        f"Trained for {trainer.steps:,} steps in {trainer.seconds:.0f} s. On the validation deals:",
        ["against", "win rate", "95% interval"],
        [(point["against"], f"{point['win_rate']:.3f}", span(point["interval"])) for point in last],
    )
    print(f"For fresh deals, run: cluedo evaluate {run} --against gambler")
