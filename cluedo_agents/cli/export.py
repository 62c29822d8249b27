"""`cluedo export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cluedo_agents.cli import common
from cluedo_agents.registry import checkpoint_path
from cluedo_env.errors import CluedoError, require_extra
from cluedo_env.files import write_atomic


def export(
    run: Annotated[str, Argument(help="A run folder, a checkpoint or champion.")],
    out: Annotated[Path, Argument(help="The zip file to write.")],
    trust: Annotated[bool, Option("--trust", help="Import the module of a network that is not built in.")] = False,
) -> None:
    """Write a network's weights as a zip that MaskablePPO.load opens."""
    require_extra("train", "exporting")
    from cluedo_agents.sb3.export import sb3_zip

    if out.exists():
        raise CluedoError(f"{out} exists; remove it, or choose another name")
    common.check_writable(out)
    write_atomic(out, sb3_zip(checkpoint_path(run), trust))
    print(f"Wrote {out}")
