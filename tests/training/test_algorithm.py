import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.training import hardware, schedules
from cluedo_agents.training.buffer import SeatBuffer
from cluedo_agents.training.config import load_config
from cluedo_agents.training.legal import LegalActions
from cluedo_agents.training.overrides import parse_override
from cluedo_agents.training.policy import CardPolicy, policy_keywords, spaces_of
from cluedo_agents.training.trainer import Trainer
from cluedo_env import CluedoError


@pytest.fixture
def make(tiny, tmp_path):
    def trainer(*settings, run="run"):
        overrides = [parse_override(text) for text in ("evaluation.against=[]", *settings)]
        return Trainer(load_config(tiny, overrides), tmp_path / run)

    return trainer


def collect(trainer):
    """One rollout, with no update."""
    model = trainer.model
    model.set_logger(Logger(None, []))
    trainer.league.draw(0)
    callback = model._init_callback(None)
    model.collect_rollouts(trainer.games, callback, model.rollout_buffer, model.n_steps, True)
    return model.rollout_buffer


def test_advantages_by_seat_equal_a_case_worked_by_hand():
    buffer = SeatBuffer(
        4, spaces.Box(0, 1, (1,)), spaces.Discrete(2), "cpu", gamma=0.5, gae_lambda=0.5, n_envs=1, seats=2, cards=1
    )

    def rollout(*steps):
        buffer.reset()
        for seat, value, rewards, ended in steps:
            buffer.add(np.array([seat]), np.array([value is not None])).values[:] = value or 0
            buffer.pay(np.array([rewards], np.float32), np.array([ended], bool))
        buffer.compute_returns_and_advantage()
        rows = buffer.finished
        return buffer.decisions.values[rows].tolist(), buffer.advantages[rows].tolist(), buffer.returns[rows].tolist()

    # Each decision is known by its value. Seat 0 makes those of 4, 8 and 2, and seat 1 that of 6.
    # 8: 0 + 2/2 - 8 = -7.  4: (1 + 2) + 8/2 - 4 + -7/4 = 1.25.  6 and 2 have no sequel yet.
    first = rollout((0, 4, (1, 0), (0, 0)), (1, 6, (2, 0), (0, 0)), (0, 8, (0, 1), (0, 0)), (0, 2, (0, 0), (0, 0)))
    assert first == ([4, 8], [1.25, -7], [5.25, 1])
    # Seat 1 goes out by its decision of 10, and then only shows a card. Seat 0 wins 16, and begins a new game with 12.
    # 10: -10.  6: 1 + 10/2 - 6 + -10/4 = -2.5.  14: 16 - 14 = 2.  2: 14/2 - 2 + 2/4 = 5.5.
    second = rollout(
        (1, 10, (0, 0), (0, 1)), (0, 14, (0, 0), (0, 0)), (1, None, (16, 0), (1, 0)), (0, 12, (0, 0), (0, 0))
    )
    assert second == ([2, 6, 10, 14], [5.5, -2.5, -10, 2], [7.5, 3.5, 0, 16])


@pytest.mark.parametrize("parts", [1, 3])
def test_with_the_extras_off_the_loss_and_the_step_are_sb3s(make, monkeypatch, parts):
    trainer = make("ppo.guess=0", "ppo.batch=128", "ppo.epochs=3", "ppo.learning_rate=0.02", "ppo.clip=0.01")
    ours, buffer = trainer.model, collect(trainer)
    rows = buffer.finished[: len(buffer.finished) // 3 * 3]
    buffer.finished, decisions = rows, buffer.decisions.take(rows)
    monkeypatch.setattr(hardware, "_MOST_ROWS", len(rows) // parts)

    env = gymnasium.Env()
    env.observation_space, env.action_space = spaces_of(trainer.design)
    same = {key: getattr(ours, key) for key in ("learning_rate", "n_epochs", "clip_range", "ent_coef", "vf_coef")}
    keywords = policy_keywords(trainer.design)
    stock = MaskablePPO(CardPolicy, env, n_steps=len(rows), batch_size=len(rows), policy_kwargs=keywords, **same)
    stock.policy.load_state_dict(ours.policy.state_dict())
    stock.set_logger(Logger(None, []))
    columns = decisions._asdict() | {"action_masks": decisions.masks}
    columns |= {"advantages": buffer.advantages[rows], "returns": buffer.returns[rows]}
    for name in ("observations", "actions", "action_masks", "log_probs", "values", "advantages", "returns"):
        array = getattr(stock.rollout_buffer, name)
        array[:] = columns[name].numpy().reshape(array.shape)
    stock.rollout_buffer.full = True

    ours.train()
    stock.train()
    assert stock.logger.name_to_value["train/clip_fraction"] > 0
    for name in ("policy_gradient_loss", "entropy_loss", "value_loss"):
        found, expected = (each.logger.name_to_value[f"train/{name}"] for each in (ours, stock))
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-6)
    torch.testing.assert_close(ours.policy.state_dict(), stock.policy.state_dict(), rtol=0, atol=5e-4)


def test_each_label_is_the_envelope_of_its_own_game(make):
    trainer = make("ppo.rollout=12")
    for _ in range(3):  # with carried decisions, and games that have been replaced
        buffer = collect(trainer)
        decisions = buffer.decisions.take(buffer.finished)
        odds = decisions.observations[:, trainer.design.spec.slices["envelope"]]
        assert (decisions.envelopes.sum(1) == 3).all()
        assert (odds[decisions.envelopes > 0] > 0).all()
    # The labels of other rows would not pass.
    assert (odds[decisions.envelopes.roll(1, 0) > 0] == 0).any()


def test_in_self_play_every_seat_gives_data_and_no_decision_is_lost(make):
    trainer = make("opponents={}", "league.snapshots=0", "env.preset=small", "env.players=2", "ppo.rollout=3")
    learned = sum(len(collect(trainer).finished) for _ in range(10))
    assert trainer.steps - 2 * 32 <= learned <= trainer.steps == 960


@pytest.mark.parametrize(("turn_limit", "worth"), [("bootstrap", 0.9 * 7), ("draw", 0.5), ("loss", 0)])
def test_what_a_game_is_worth_at_the_turn_limit(make, turn_limit, worth):
    # One turn of `tiny` is a question, or else a declaration and an accusation.
    settings = "opponents={}", "league.snapshots=0", "env.preset=tiny", "env.players=2", "env.max_turns=1"
    more = "policy.network=mlp", "env.shaping=false", "ppo.gamma=0.9", f"ppo.turn_limit={turn_limit}"
    trainer = make(*settings, *more)
    with torch.no_grad():
        trainer.network.value.weight.zero_()
        trainer.network.value.bias.fill_(7)
    buffer = collect(trainer)
    table = trainer.design.spec.encoding.action_table(trainer.design.rules)
    asked = [row for row in buffer.finished if table[buffer.decisions.actions[row]].kind == "suggest"]
    assert len(asked) > 50
    assert buffer.returns[torch.stack(asked)].numpy() == pytest.approx(worth, abs=1e-5)


def test_the_kl_term_keeps_the_policy_near_its_reference(make):
    def drift(weight):
        trainer = make(f"ppo.kl={weight}", "ppo.kl_every=99999", "ppo.learning_rate=0.02", "steps=512", run=str(weight))
        trainer.train(lambda *_: None)
        buffer = collect(trainer)
        rows = buffer.finished
        return trainer.model.losses(buffer.decisions.take(rows), buffer.advantages[rows], buffer.returns[rows]).kl_loss

    assert 0 < drift(30) < drift(1e-6) / 5


def test_the_run_plays_with_the_average_and_resumes_with_all_its_networks(make):
    settings = "ppo.average_steps=99999", "ppo.kl=0.1", "ppo.kl_every=256", "ppo.optimizer=muon", "steps=384"
    trainer, weights = make(*settings, "policy.context=16"), []
    trainer.train(lambda *_: weights.append(trainer.network.card.weight.detach().clone()))
    checkpoint = read_checkpoint(trainer.run)
    torch.testing.assert_close(checkpoint.network().card.weight, torch.stack(weights[1:]).mean(0))
    again = make(*settings, "policy.context=16")
    again.restore()
    assert torch.equal(again.network.card.weight, weights[3])
    assert torch.equal(again.model.reference.card.weight, weights[2])
    assert torch.equal(again.player.card.weight, trainer.player.card.weight)
    torch.testing.assert_close(*(each.model.policy.optimizer.state_dict()["state"] for each in (trainer, again)))


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("linear", 0.1 - 0.09 * 9 / 99), ("geometric", 0.1 ** (1 + 9 / 99)), ("power", 0.1 / 10**0.5)],
)
def test_entropy_schedules(make, schedule, expected):
    settings = f"ppo.entropy_schedule={schedule}", "ppo.entropy=0.1", "ppo.final_entropy=0.01", f"steps={99 * 128}"
    config = make(*settings).config
    weights = [schedules.entropy_weight(config, rollouts * 128) for rollouts in (0, 9, 99)]
    assert weights == pytest.approx([0.1, expected, 0.01])


def test_a_run_that_diverges_says_so_and_stores_nothing_broken(make):
    trainer = make()
    trainer.model.vf_coef = float("inf")
    with pytest.raises(CluedoError, match="diverged"):
        trainer.train(lambda *_: None)
    assert read_checkpoint(trainer.run).steps == 0


def test_threads_cover_the_rows_once_and_in_order():
    parts = hardware.Workers(torch.device("cpu"), 2, 512).map(lambda part: list(range(5000)[part]), 5000)
    assert len(parts) == 6
    assert [row for part in parts for row in part] == list(range(5000))


@pytest.mark.parametrize(("most", "expected"), [(1 << 40, [1 << 30] * 2), (32 << 20, [32 << 20, 1 << 30]), (0, [])])
def test_trimming_is_only_turned_off_once_glibc_has_taken_an_mmap_threshold(most, expected):
    taken = []

    def mallopt(option, value):
        accepted = option != -3 or value <= most
        taken.extend([value] * accepted)
        return accepted

    hardware.keep_freed_memory(mallopt)
    assert taken == expected


def test_the_list_of_legal_actions_agrees_with_torchs_categorical():
    torch.manual_seed(0)
    masks = torch.rand(300, 9) < 0.3
    masks[torch.arange(300), torch.randint(9, (300,))] = True
    logits, legal = 100 * torch.randn(300, 1) + 2 * torch.randn(300, 9), LegalActions(masks)
    expected = torch.distributions.Categorical(logits=logits.masked_fill(~masks, -torch.inf))
    log_probs = legal.log_probs(logits)
    torch.testing.assert_close(log_probs, expected.logits[masks], rtol=0, atol=1e-4)
    drawn = torch.stack([legal.sample(log_probs, torch.full((300,), u)) for u in np.linspace(0, 1 - 1e-7, 500)])
    assert masks.gather(1, drawn.T).all()
    torch.testing.assert_close(torch.eye(9)[drawn].mean(0), expected.probs, rtol=0, atol=0.005)
    torch.testing.assert_close(
        legal.of_actions(log_probs, drawn[250]), expected.log_prob(drawn[250]), rtol=0, atol=1e-4
    )
