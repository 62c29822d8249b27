"""`cluedo export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cluedo_agents.cli import common
from cluedo_agents.registry import checkpoint_path
from cluedo_env.errors import CluedoError, require_extra
from cluedo_env.files import write_atomic


def export(
    run: Annotated[str, Argument(help="A run folder, a checkpoint or champion.")],
    out: Annotated[Path, Argument(help="The zip file to write.")],
) -> None:
    """Write a network's weights as a zip that MaskablePPO.load opens."""
    require_extra("train", "exporting")
    from cluedo_agents.training.export import sb3_zip

    common.check_writable(out)
    if out.exists():
        raise CluedoError(f"{out} exists; remove it, or choose another name")
    write_atomic(out, sb3_zip(checkpoint_path(run)))
    print(f"Wrote {out}")
