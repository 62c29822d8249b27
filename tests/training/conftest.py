import sys
import textwrap
from pathlib import Path

import pytest
import torch

from cluedo_agents.training import validation
from cluedo_agents.training.config import load_config
from cluedo_agents.training.overrides import parse_override
from cluedo_agents.training.trainer import Trainer
from support import ROOT


@pytest.fixture(autouse=True)
def undrawn():
    """Drawing a curve takes longer than the rest of a small run. `undrawn.undo()` brings it back."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "draw_curves", lambda *_: b"")
        yield patch


@pytest.fixture
def make(tiny, tmp_path):
    """Make a trainer for the tiny config with some keys set, and no validation unless they ask for it."""

    def trainer(*settings, run="run"):
        overrides = [parse_override(text) for text in ("evaluation.against=[]", *settings)]
        return Trainer(load_config(tiny, overrides), tmp_path / run)

    return trainer


@pytest.fixture
def collect():
    """Play one rollout of a trainer's first variant, with no update, and return its buffer."""

    def buffer_of(trainer):
        rollout, ppo = trainer.rollouts[0], trainer.config.ppo
        rollout.collect(trainer.league.draw(0)[0])
        rollout.buffer.estimate_advantages(ppo.gamma, ppo.gae_lambda)
        return rollout.buffer

    return buffer_of


@pytest.fixture
def cut_off(make, collect):
    """Play games of one turn by self-play, and return the buffer and the rows that the turn limit followed."""

    def play(*settings):
        game = "env.preset=tiny", "env.players=2", "env.max_turns=1", "env.shaping=false", "ppo.turn_limit=bootstrap"
        trainer = make(*game, "opponents={}", "league.snapshots=0", *settings)
        buffer = collect(trainer)
        # One turn of `tiny` is a question, or else a declaration and an accusation.
        table = trainer.design.spec.encoding.action_table(trainer.design.rules)
        asked = [row for row in buffer.finished if table[buffer.decisions.actions[row]].kind == "suggest"]
        assert len(asked) > 50
        return buffer, torch.stack(asked)

    return play


@pytest.fixture
def users_code(cluedo, monkeypatch):
    """Make the examples importable, and return a function that writes the module `mine`."""
    monkeypatch.syspath_prepend(ROOT / "examples")

    def write(source):
        Path("mine.py").write_text(textwrap.dedent(source))
        monkeypatch.syspath_prepend(Path.cwd())

    yield write
    for name in ("mine", "recurrent_network", "central_critic", "belief_model"):
        sys.modules.pop(name, None)
