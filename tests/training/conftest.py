import pytest

from cluedo_agents.training import validation


@pytest.fixture(autouse=True)
def undrawn():
    """Drawing a curve takes longer than the rest of a small run. `undrawn.undo()` brings it back."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "draw_curves", lambda *_: b"")
        yield patch
