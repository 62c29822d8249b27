import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.distribution import LegalActions, masked_log_probs, sample, to_device
from cluedo_agents.networks.plain import Plain
from cluedo_agents.sb3.policy import CardPolicy, spaces_of
from cluedo_agents.training import hardware
from cluedo_agents.training.buffer import SeatBuffer
from cluedo_agents.training.optimizers import Optimizer
from cluedo_env import CluedoError, Rules

SELF_PLAY = "opponents={}", "league.snapshots=0", "env.players=2"
VARIANTS = (
    "env.players=",
    "variants=[{players=[4,2], weight=2}, {preset='speed-clue', opponents={random=1}, against=['random']}, "
    "{preset='tiny', name='poker'}]",
)
OWN_CODE = """
from cluedo_agents.training.algorithms import ppo

def loss(batch, settings):
    terms = ppo.loss(batch, settings)
    off = (batch.outputs.value - settings.options["target"]).square().mean()
    return terms | {"loss": off, "off": off}

def seven_at_the_end(step):
    return 7.0 * (step.terminated | step.truncated)
"""


@pytest.fixture
def own_code(cluedo, monkeypatch):
    Path("own_code.py").write_text(OWN_CODE)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("own_code", None)


def test_advantages_by_seat_equal_a_case_worked_by_hand():
    buffer = SeatBuffer(SimpleNamespace(observation_size=1, action_count=2, rules=Rules()), 4, 1, 2, "cpu")

    def rollout(*steps):
        buffer.reset()
        for seat, value, rewards, ended in steps:
            buffer.add(np.array([seat]), np.array([value is not None])).values[:] = value or 0
            buffer.pay(np.array([rewards], np.float32), np.array([ended], bool))
        buffer.estimate_advantages(0.5, 0.5)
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
def test_with_the_extras_off_the_loss_and_the_step_are_sb3s(make, collect, monkeypatch, parts):
    # SB3 works in float32. bfloat16, which processors that have it use by default, moves the losses by some percent.
    monkeypatch.setattr("cluedo_agents.training.rollout.has_fast_bfloat16", lambda _: True)
    settings = "ppo.guess=0", "ppo.batch=128", "ppo.epochs=3", "ppo.learning_rate=0.02", "ppo.clip=0.01"
    trainer = make("bfloat16=false", "ppo.optimizer=adam", *settings)
    ppo, buffer = trainer.config.ppo, collect(trainer)
    rows = buffer.finished[: len(buffer.finished) // 3 * 3]
    buffer.finished, decisions = rows, buffer.decisions.take(rows)
    monkeypatch.setattr(hardware, "_MOST_ROWS", len(rows) // parts)

    env = gymnasium.Env()
    env.observation_space, env.action_space = spaces_of(trainer.design)
    same = {"learning_rate": 0.02, "n_epochs": 3, "clip_range": 0.01, "ent_coef": ppo.entropy, "vf_coef": ppo.value}
    keywords = trainer.design.to_json()
    stock = MaskablePPO(CardPolicy, env, n_steps=len(rows), batch_size=len(rows), policy_kwargs=keywords, **same)
    stock.policy.network.load_state_dict(trainer.network.state_dict())
    stock.set_logger(Logger(None, []))
    columns = decisions._asdict() | {"action_masks": decisions.masks}
    columns |= {"advantages": buffer.advantages[rows], "returns": buffer.returns[rows]}
    for name in ("observations", "actions", "action_masks", "log_probs", "values", "advantages", "returns"):
        array = getattr(stock.rollout_buffer, name)
        array[:] = columns[name].numpy().reshape(array.shape)
    stock.rollout_buffer.full = True

    found = trainer.learner.update(trainer.rollouts, ppo)
    stock.train()
    assert stock.logger.name_to_value["train/clip_fraction"] > 0
    for name in ("policy_gradient_loss", "entropy_loss", "value_loss"):
        assert found[name] == pytest.approx(stock.logger.name_to_value[f"train/{name}"], rel=1e-3, abs=1e-6)
    torch.testing.assert_close(trainer.network.state_dict(), stock.policy.network.state_dict(), rtol=0, atol=5e-4)


def test_one_set_of_weights_learns_from_every_variant_and_is_validated_in_each(make):
    trainer = make(*VARIANTS, "steps=256", "evaluation.against=logician")
    assert [len(rollout.games) for rollout in trainer.rollouts] == [15, 9, 8]
    rivals = [[agent.name for agent in seating.weights if hasattr(agent, "name")] for seating in trainer.league.draw(0)]
    assert rivals == [["logician"], ["random"], ["logician"]]
    trainer.train()
    for rollout in trainer.rollouts:
        before = trainer.network.card.weight.detach().clone()
        trainer.learner.update([rollout], trainer.config.ppo)
        assert not torch.equal(before, trainer.network.card.weight)
        torch.testing.assert_close(rollout.models.network.state_dict(), trainer.network.state_dict(), rtol=0, atol=0)
    labels = ["logician in variant 0", "random in speed-clue", "logician in poker"]
    assert [point["against"] for point in trainer.curve] == labels * 2
    assert [point["against"] for point in trainer.validation.exploitability] == ["a best response in poker"] * 2
    with pytest.raises(CluedoError, match="different sizes"):
        make(*VARIANTS, "policy.network=mlp")


def test_an_algorithm_of_ones_own_is_what_is_minimised_and_logged(make, own_code):
    trainer = make("algorithm=own_code:loss", "ppo.options.target=-3", "ppo.epochs=4")
    offs = [trainer.learn()["train/off"] for _ in range(6)]
    assert offs[0] > 8 > 2 * offs[-1]
    with pytest.raises(CluedoError, match="cannot import the function own_code:los"):
        make("algorithm=own_code:los")


def test_a_reward_of_ones_own_gives_the_returns(make, collect, own_code):
    settings = "env.preset=tiny", "env.shaping=false", "env.reward=own_code:seven_at_the_end", "env.max_turns=1"
    buffer = collect(make(*SELF_PLAY, *settings, "ppo.gae_lambda=1", "ppo.gamma=1", "env.actions=compact"))
    assert len(buffer.finished) > 100
    assert buffer.returns[buffer.finished].numpy() == pytest.approx(7)


@pytest.mark.parametrize("key", ["algorithm=own_code:loss", "env.reward=own_code:seven_at_the_end"])
def test_a_stored_run_imports_no_function_unless_trusted(cluedo, refused, tiny, own_code, key):
    cluedo("train", "--config", tiny, "--steps", 1, "--out", "run", "--set", key, "--set", "ppo.options.target=0")
    del sys.modules["own_code"]
    assert "--trust" in refused("train", "--out", "run", "--resume")
    assert "own_code" not in sys.modules


def test_each_label_is_the_envelope_of_its_own_game(make, collect):
    trainer = make("ppo.rollout=12")
    for _ in range(3):  # with carried decisions, and games that have been replaced
        buffer = collect(trainer)
        decisions = buffer.decisions.take(buffer.finished)
        odds = decisions.observations[:, trainer.design.spec.slices["envelope"]]
        assert (decisions.envelopes.sum(1) == 3).all()
        assert (odds[decisions.envelopes > 0] > 0).all()
    # The labels of other rows would not pass.
    assert (odds[decisions.envelopes.roll(1, 0) > 0] == 0).any()


def test_in_self_play_every_seat_gives_data_and_no_decision_is_lost(make, collect):
    trainer = make(*SELF_PLAY, "env.preset=small", "evaluation.exact=false", "ppo.rollout=3")
    learned = sum(len(collect(trainer).finished) for _ in range(10))
    assert 960 - 2 * 32 <= learned <= 960


@pytest.mark.parametrize(("turn_limit", "worth"), [("bootstrap", 0.9 * 7), ("draw", 0.5), ("loss", 0)])
def test_what_a_game_is_worth_at_the_turn_limit(cut_off, monkeypatch, turn_limit, worth):
    forward = Plain.forward
    monkeypatch.setattr(Plain, "forward", lambda *given: forward(*given)._replace(value=0 * given[1][:, :1] + 7))
    buffer, rows = cut_off("policy.network=mlp", "ppo.gamma=0.9", f"ppo.turn_limit={turn_limit}")
    assert buffer.returns[rows].numpy() == pytest.approx(worth, abs=1e-5)


def test_the_kl_term_keeps_the_policy_near_its_reference(make):
    def drift(weight):
        trainer = make(f"ppo.kl={weight}", "ppo.kl_every=99999", "ppo.learning_rate=0.02", "steps=512", run=str(weight))
        return [trainer.learn()["train/kl_loss"] for _ in range(5)][-1]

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
    assert torch.equal(again.models.reference.card.weight, weights[2])
    assert torch.equal(again.player.card.weight, trainer.player.card.weight)
    torch.testing.assert_close(*(each.learner.optimizer.tensors for each in (trainer, again)))


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("linear", 0.1 - 0.09 * 9 / 99), ("geometric", 0.1 ** (1 + 9 / 99)), ("power", 0.1 / 10**0.5)],
)
def test_entropy_schedules(make, schedule, expected):
    settings = f"ppo.entropy_schedule={schedule}", "ppo.entropy=0.1", "ppo.final_entropy=0.01", f"steps={99 * 128}"
    config = make(*settings).config
    weights = [config.ppo_at(rollouts * 128).entropy for rollouts in (0, 9, 99)]
    assert weights == pytest.approx([0.1, expected, 0.01])


def test_a_run_that_diverges_says_so_and_stores_nothing_broken(make):
    trainer = make()
    trainer.learner.loss = lambda batch, _: {"loss": batch.outputs.value.sum() * float("inf")}
    with pytest.raises(CluedoError, match="diverged"):
        trainer.train(lambda *_: None)
    assert read_checkpoint(trainer.run).steps == 0


def test_minibatches_can_have_few_sizes_and_lose_next_to_nothing(make, collect):
    trainer, sizes = make("env.games=250", "ppo.rollout=8", "league.current=0", "league.snapshots=0"), set()
    collect(trainer)  # nothing is carried into the first rollout, so it finishes fewer decisions
    for _ in range(4):
        buffer = collect(trainer)
        minibatches = buffer.shuffled(2, few_sizes=True)
        sizes |= set(map(len, minibatches))
        assert 0.99 * len(buffer.finished) <= len(np.intersect1d(torch.cat(minibatches), buffer.finished))
    assert sizes <= {980, 1000, 1020}


def test_parts_cover_the_rows_once_and_in_order():
    parts = hardware.Hardware("cpu", 1, 512).parts(5000)
    assert len(parts) == 5
    assert [row for part in parts for row in range(5000)[part]] == list(range(5000))


@pytest.mark.parametrize("shape", [(8, 8), (24, 43), (70, 9)])
def test_muon_steps_a_matrix_among_others_as_torchs_does(shape):
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(each)) for each in (shape, (3,), (24, 27), (8, 20))]
    theirs = torch.nn.Parameter(ours[0].detach().clone())
    first = ours[0].detach().clone()
    optimizer = Optimizer("muon", ours)
    stock = torch.optim.Muon([theirs], 0.1, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        gradients = [1e-3 * torch.randn_like(weight) for weight in optimizer.weights]  # too small to be clipped
        theirs.grad = gradients[0].clone()
        optimizer.step(torch.cat([each.flatten() for each in gradients]), 0.1)
        stock.step()
    # torch's Muon rounds to bfloat16.
    assert (ours[0] - theirs).norm() < 0.05 * (theirs - first).norm()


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


def test_the_list_of_legal_actions_needs_nothing_that_apples_gpus_lack_and_never_waits_for_a_device():
    class AsOnApplesGpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            result = function(*arguments, **(keywords or {}))
            assert getattr(result, "dtype", None) != torch.float64
            assert "scatter_reduce" not in function.__name__
            return result

    # This device holds no numbers, so anything that would read one back from it fails.
    with AsOnApplesGpu():
        legal = LegalActions(torch.eye(5, 9, dtype=torch.bool), "meta")
        log_probs = legal.log_probs(torch.zeros(5, 9, device="meta"))
        assert legal.of_actions(log_probs, legal.sample(log_probs, torch.zeros(5, device="meta"))).shape == (5,)


def test_a_draw_from_a_table_is_legal_even_at_the_ends_of_the_range():
    logits = torch.tensor([[9.0, -200.0, 0.0, 0.0, -200.0, 9.0]] * 2)
    masks = torch.tensor([[False, True, True, True, True, False]] * 2)
    assert sample(masked_log_probs(logits, masks), torch.tensor([0, 1 - 1e-8])).tolist() == [2, 3]


@pytest.mark.parametrize(("device", "waits"), [("cuda:1", False), ("mps", True), ("cpu", True)])
def test_only_a_copy_to_cuda_does_not_wait(device, waits):
    tensor = SimpleNamespace(to=lambda _, non_blocking: not non_blocking)
    assert to_device(tensor, device) == waits
