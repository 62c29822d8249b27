import sys
from pathlib import Path

import pytest
import torch

from cluedo_agents import evaluate
from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.training.config import validate

CRITIC = "modules.critic.class=central_critic:Critic"
BELIEF = "modules.belief.class=belief_model:Belief", "algorithm=belief_model:loss"
MINE = """
    import torch
    from cluedo_agents.training.algorithms import ppo

    class Holders(torch.nn.Module):
        # Its value is the number of cards that have a holder, plus the place of the acting seat's first card.
        def __init__(self, spec):
            super().__init__()
            self.cards = len(spec.rules.cards)
            self.bias = torch.nn.Parameter(torch.zeros(1))

        def forward(self, observations, hidden):
            value = hidden[:, : 8 * self.cards].sum(1) + hidden[:, : self.cards].argmax(1)
            return value[:, None] + self.bias

    class Flat(Holders):
        def forward(self, observations, hidden):
            return super().forward(observations, hidden)[:, 0]

    class Frozen(torch.nn.Linear):
        def __init__(self, spec):
            super().__init__(2, 2)
            self.requires_grad_(False)

    class Lazy(torch.nn.Sequential):
        def __init__(self, spec):
            super().__init__(torch.nn.LazyLinear(2))

    class Listed(torch.nn.Module):
        def __init__(self, spec):
            super().__init__()
            self.layers = [torch.nn.Linear(spec.observation_size, 5)]
            self.head = torch.nn.Linear(5, 1 + spec.action_count)

        def forward(self, observations):
            outputs = self.head(self.layers[0](observations))
            return outputs[:, 1:], outputs[:, :1]

    STRAY = torch.nn.Linear(1, 7, bias=False)

    def with_a_stray(batch, settings):
        return {"loss": ppo.loss(batch, settings)["loss"] + STRAY(batch.returns[:, None]).mean()}

    def by_row(batch, settings):
        return {"loss": batch.outputs.value}
"""


def test_each_hidden_label_is_of_its_own_decision(make, collect, users_code):
    trainer = make(CRITIC, "ppo.rollout=12")
    for _ in range(3):  # with carried decisions, and games that have been replaced
        buffer = collect(trainer)
        decisions = buffer.decisions.take(buffer.finished)
        planes = decisions.hidden.unflatten(1, (14, -1))
        known = decisions.observations[:, trainer.design.spec.slices["known"]].unflatten(1, (6, -1))
        assert torch.equal(planes[:, 7], decisions.envelopes)
        assert torch.equal(planes[:, 0] == 1, known[:, 0] == 1)
        assert not planes[:, :6][known == -1].any()


def test_the_critic_gives_the_values_also_at_the_turn_limit(cut_off, users_code):
    users_code(MINE)
    buffer, rows = cut_off("modules.critic.class=mine:Holders")
    expected = 7.0 + buffer.decisions.hidden[rows, :7].argmax(1)
    assert len(expected.unique()) > 1
    assert torch.equal(buffer.decisions.values[rows], expected)
    assert torch.equal(buffer.returns[rows], expected)


def test_the_examples_learn_and_the_policy_keeps_its_own_value(make, users_code):
    trainer = make(CRITIC, *BELIEF, "modules.belief.units=32", "modules.belief.learning_rate=0.01", "ppo.epochs=4")
    assert trainer.models.modules["belief"].layers[0].out_features == 32
    watched = trainer.models.critic.layers[0].weight, trainer.network.value[-1].weight
    before = [weight.detach().clone() for weight in watched]
    logs = [trainer.learn() for _ in range(4)]
    assert logs[-1]["train/belief_loss"] < 0.85 * logs[0]["train/belief_loss"]
    assert logs[-1]["train/critic_loss"] > 0
    assert not any(map(torch.equal, watched, before))


def test_a_belief_model_leaves_the_policys_steps_as_they_were(make, users_code):
    weights = []
    for settings in ((), BELIEF):
        trainer = make(*settings, "steps=256", run=str(len(settings)))
        trainer.train()
        weights.append(trainer.network.state_dict())
    torch.testing.assert_close(*weights)


def test_modules_are_resumed_and_never_reach_play(make, refused, users_code):
    first, second = (make(CRITIC, *BELIEF, "steps=256") for _ in range(2))
    first.train()
    second.restore()
    for name in ("critic", "belief"):
        torch.testing.assert_close(*(each.models.modules[name].state_dict() for each in (first, second)))
        torch.testing.assert_close(*(each.learner.module_optimizers[name].tensors for each in (first, second)))
    assert second.learner.module_optimizers["critic"].tensors["0.step"] == 4

    del sys.modules["central_critic"]
    for file in read_checkpoint(first.run).folder.glob("module-*"):
        file.unlink()
    assert evaluate(first.run, "random", deals=1)["forfeits"]["agent"] == 0
    assert "--trust" in refused("train", "--out", first.run, "--resume")
    assert "central_critic" not in sys.modules


def test_a_stored_config_gives_the_same_modules(cluedo, refused, tiny, users_code):
    cluedo("train", "--config", tiny, "--out", "run", "--steps", 1, "--set", CRITIC, "--set", "modules.critic.units=4")
    assert "central_critic:Critic" in refused("train", "--out", "run", "--resume")
    cluedo("train", "--out", "run", "--resume", "--trust", "--steps", 256)
    assert len(read_checkpoint(Path("run")).tensors("module-critic")["layers.0.bias"]) == 4


def test_modules_as_people_type_them():
    expected = validate({"modules": {"critic": {"class": "a:B", "options": {"units": 3}}}})
    assert validate({"Modules": {"Critic": {"Class": "a:B", "units": 3}}}) == expected
    assert validate(expected.model_dump()) == expected


def test_a_frozen_module_needs_no_loss(make, users_code):
    users_code(MINE)
    make("modules.target.class=mine:Frozen", "steps=128").train()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["algorithm=mine:with_a_stray"], "shape (7, 1) that no optimiser has"),
        (["policy.network=mine:Listed"], "that no optimiser has"),
        (["algorithm=mine:by_row"], "'loss' is no scalar tensor"),
        ([BELIEF[0]], "does not depend on modules.belief"),
        (["modules.belief.class=mine:Lazy"], "mine:Lazy has a lazy layer"),
        (["modules.critic.class=mine:Flat"], "returned (2,); return one tensor of values (2, 1)"),
        (["modules.critic.class=belief_model:Belief"], "must take forward(observations, hidden)"),
        ([CRITIC, "modules.critic.unit=3"], "unexpected keyword argument 'unit'"),
        (["modules.critic.units=3"], "modules.critic.class is missing"),
        (["modules={'../x'={class='a:B'}}"], "cannot be called '../x'"),
        ([CRITIC, "env.players=", "variants=[{preset='tiny'},{}]"], "depend on the variant's sizes"),
    ],
)
def test_a_mistake_gets_one_line_before_any_training(refused, tiny, users_code, settings, message):
    users_code(MINE)
    assert message in refused("train", "--config", tiny, *(f"--set={setting}" for setting in settings))
    assert not Path("runs").exists()
