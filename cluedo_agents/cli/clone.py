"""`cluedo clone`."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stages import stages
from cluedo_agents.cli.stopping import resumable
from cluedo_agents.cli.variant import with_rules
from cluedo_agents.inference.clone import FILE, is_clone_folder
from cluedo_agents.networks.stored import INDEX, checkpoints_in
from cluedo_agents.registry import is_built_in, run_path
from cluedo_agents.workspace import contents, locked
from cluedo_env import CluedoError, checks
from cluedo_env.errors import printable, require_extra


@with_rules
def clone(
    source: Annotated[str, Argument(help="Any agent's name, or a folder of saved games.")],
    out: Annotated[Path, Option(help="A new folder for the clone. Its path then serves as an agent's name.")],
    variant: dict[str, Any],
    games: Annotated[
        int | None,
        Option(help="The games that an agent plays, or the most records to use. [default: 2,000 games; all records]"),
    ] = None,
    player: Annotated[
        str | None,
        Option(help="Whose play to learn in records: an agent or a participant. [default: the people, or else all]"),
    ] = None,
    seed: Annotated[int, Option(help="Fixes the deals and the fit.")] = 0,
    resume: Annotated[bool, Option("--resume", help="Reuse a language model's stored replies.")] = False,
) -> None:
    """Learn a model of how SOURCE plays, from its games alone. `posterior` can read with it, and it can be seated."""
    require_extra("train", "learning a clone")
    from cluedo_agents.cloning.learn import ENOUGH_DECISIONS, FEWEST_GAMES, learn_clone
    from cluedo_agents.cloning.sources import MAX_GAMES, play_games, read_games

    seed = checks.seed(seed)
    if games is not None and 0 < games < FEWEST_GAMES:
        raise CluedoError(
            f"too few games: a clone needs at least {FEWEST_GAMES}, and hundreds to be good; raise --games"
        )
    games = None if games is None else checks.whole(games, "--games", FEWEST_GAMES, MAX_GAMES)
    records = _records_folder(source)
    if records and variant:
        raise CluedoError("records hold their own rules; leave out the flags that choose a variant")
    if player is not None and not records:
        raise CluedoError("--player chooses among the seats of saved games; give a folder of them, or leave it out")
    _check_free(out)
    with resumable(resume), stages() as progress:
        if records:
            played = read_games(records, player, games)
        else:
            played = play_games(source, common.rules_for(variant, [source]), games, seed, progress)
        learned = learn_clone(played, seed, progress)
        with locked(out):
            _check_free(out)
            learned.save(out)

    report = learned.report
    common.print_table(
        f"Log loss on {report['test_games']:,} held-out games of {report['source']}, in nats per decision",
        ["model", "log loss", "95% interval"],
        [
            ("a player at random", f"{report['random_log_loss']:.3f}", ""),
            (f"the nearest shipped style, {report['nearest_style']}", f"{report['style_log_loss']:.3f}", ""),
            ("the clone", f"{report['log_loss']:.3f}", common.span(report["interval"]) if report["interval"] else ""),
        ],
    )
    # A bare `gambler` would name the built-in agent, and not a folder of that name.
    name = f"./{out}" if is_built_in(str(out)) else str(out)
    print(printable(f"Saved {learned.version} in {out}. Read with it by posterior(view, rivals={name!r})."))
    if played.errors:
        seats = sum(map(len, played.games))
        common.warn(
            f"{played.name} forfeited in {len(played.errors):,} of its {seats:,} seats, and only its play before that "
            f"was learned. The first error: {played.errors[0]}"
        )
    if report["too_few"]:
        enough = math.ceil(report["games"] * ENOUGH_DECISIONS / report["decisions"] / 10) * 10
        common.warn(
            f"too few games for a good clone: it learned from {report['decisions']:,} decisions, and about {enough:,} "
            f"games would be enough. Until then, read with rivals={{{name!r}: 1, None: 1}}"
        )


def _check_free(out: Path) -> None:
    if contents(out):
        raise CluedoError(f"{out} is not empty, and nothing is overwritten; choose another --out")
    common.check_writable(out / FILE)


def _records_folder(source: str) -> Path | None:
    """The folder that `source` names, unless that holds an agent."""
    path = run_path(source)
    if path is not None and path.is_file() and path.suffix.lower() == ".json":
        raise CluedoError(f"{path} is a single file; give the folder that holds the saved games or the agent")
    if path is None or not path.is_dir() or is_clone_folder(path):
        return None
    return None if (path / INDEX).exists() or checkpoints_in(path) else path
