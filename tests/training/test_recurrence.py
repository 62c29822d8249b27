from pathlib import Path

import numpy as np
import pytest
import torch

from cluedo_agents import evaluate, make_agent
from cluedo_agents.networks.calls import call_network, unroll
from cluedo_agents.networks.checkpoint import read_checkpoint
from cluedo_agents.networks.distribution import LegalActions
from cluedo_agents.players.network import agent_for
from cluedo_env import Games, Policy

SPEED_CLUE = "env.preset=speed-clue", "env.players=[4,3]", "env.events=8", "env.beliefs=false", "bfloat16=false"
NETWORKS = ["recurrent", "recurrent_network:GRU"]
# Its memory is the number of the seat's decisions so far, which is also its value.
COUNTER = """
    import torch

    class Counter(torch.nn.Module):
        memory_size = 1

        def __init__(self, spec):
            super().__init__()
            self.logits = torch.nn.Parameter(torch.zeros(spec.action_count))
            self.step = torch.nn.Parameter(torch.ones(1))

        def forward(self, observations, memory):
            memory = memory + self.step
            return self.logits.expand(len(memory), -1), memory, memory

    class Forgets(Counter):
        def forward(self, observations, memory):
            return super().forward(observations, memory)[:2]

    class TakesNone(Counter):
        def forward(self, observations):
            pass

    class Undeclared(Counter):
        memory_size = 0

    class Vague(Counter):
        memory_size = (2, 8)
"""


def stir(network):
    """Give a network larger weights, so that its memory changes its outputs visibly."""
    torch.manual_seed(0)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)


@pytest.mark.parametrize("network", NETWORKS)
def test_the_update_sees_what_the_rollout_saw(make, collect, users_code, network):
    trainer = make(*SPEED_CLUE, f"policy.network={network}", "ppo.rollout=12")
    stir(trainer.network)
    for _ in range(3):  # with carried decisions, seats that share a game, and games that have been replaced
        buffer = collect(trainer)
        minibatches = [buffer.sequences(starts) for starts in buffer.shuffled(3)]
        assert sorted(torch.cat([rows for rows, _ in minibatches])) == sorted(buffer.finished)
        for rows, sizes in minibatches:
            stored = buffer.decisions.take(rows)
            outputs, _ = unroll(trainer.network, stored.observations, stored.memories[: sizes[0]], sizes)
            legal = LegalActions(stored.masks)
            log_probs = legal.of_actions(legal.log_probs(outputs.logits), stored.actions)
            torch.testing.assert_close(log_probs, stored.log_probs, atol=1e-4, rtol=0)
            torch.testing.assert_close(outputs.value[:, 0], stored.values, atol=1e-5, rtol=0)
    forgetful, _ = call_network(trainer.network, stored.observations, torch.zeros_like(stored.memories))
    assert (forgetful.value[:, 0] - stored.values).abs().max() > 1e-3


def test_gradients_flow_back_through_each_seats_own_decisions(make, collect, users_code):
    users_code(COUNTER)
    trainer = make(*SPEED_CLUE, "policy.network=mine:Counter", "ppo.rollout=16", "opponents={}", "league.snapshots=0")
    collect(trainer)  # the first rollout, so that every sequence begins with its game
    found = []

    def loss(batch, _):
        (slope,) = torch.autograd.grad(batch.outputs.value.sum(), trainer.network.step, retain_graph=True)
        found.append((slope.item(), batch.decisions.values.sum().item(), len(batch.returns)))
        return {"loss": 0 * batch.outputs.value.sum()}

    trainer.learner.loss = loss
    trainer.learner.update(trainer.rollouts, trainer.config.ppo)
    slopes, counts, rows = np.sum(found, axis=0)
    assert slopes == counts > 1.5 * rows  # a seat's nth value is n steps, and without the memory's gradient one


def test_the_turn_limit_is_valued_with_the_seats_memory(cut_off, users_code):
    users_code(COUNTER)
    buffer, rows = cut_off("policy.network=mine:Counter")
    assert set(buffer.returns[rows].tolist()) == {2}


@pytest.mark.parametrize("network", NETWORKS)
def test_an_agent_remembers_as_its_network_did_in_training(make, users_code, network):
    trainer = make(*SPEED_CLUE, f"policy.network={network}")
    stir(trainer.network)
    agent = agent_for(trainer.network, trainer.design)
    encoding = {"actions": agent.actions, "events": 8, "beliefs": False}
    # The agent plays the other seats of these games, and we play all the seats of the same deals by hand.
    seated = Games(agent.design.rules, 6, 0, opponents=agent, seat=0, skip_forced=True, **encoding)
    by_hand = Games(agent.design.rules, 6, 0, skip_forced=True, **encoding)

    def first_games(games):
        memory, histories = torch.zeros(6, 4, trainer.network.memory_size), {}
        running = np.ones(6, bool)
        for _ in range(60):
            places = np.arange(6), games.to_move
            for row in np.flatnonzero(running & (games.to_move == 0) & ~games.out):
                histories.setdefault(row, []).append(games.view(row).events().tolist())
            outputs, memory[places] = call_network(trainer.network, torch.tensor(games.observations), memory[places])
            games.step(np.where(games.masks, outputs.logits, -np.inf).argmax(1))
            running &= ~games.done
        return {row: views[:5] for row, views in histories.items()}

    with torch.no_grad():
        expected = first_games(by_hand)
        assert first_games(seated) == expected
    assert sum(map(len, expected.values())) > 12


@pytest.mark.parametrize("network", NETWORKS)
def test_a_recurrent_run_has_a_league_resumes_and_enters_the_arena(cluedo, tiny, users_code, network):
    settings = f"policy.network={network}", "env.events=8", "env.preset=small", "env.players=2", "ppo.kl=0.1"
    more = "ppo.kl_every=256", "ppo.average_steps=256", "league.exploit_steps=1"
    arguments = "train", "--config", tiny, "--out", "run", "--resume", *(f"--set={each}" for each in settings + more)
    cluedo(*arguments, "--steps", 384)
    cluedo(*arguments, "--steps", 512)
    assert "snapshot-256" in read_checkpoint(Path("run")).digests
    agent = make_agent("run:trust=true")
    assert not isinstance(agent, Policy)
    assert evaluate(agent, "run:trust=true", agent.design.rules, deals=3)["forfeits"]["examples"] == []


def test_variants_of_different_sizes_keep_their_memories_apart(make):
    variants = "variants=[{preset='speed-clue'}, {preset='small'}]", "env.players="
    trainer = make("policy.network=recurrent", *variants, "steps=512")
    trainer.train()
    assert len({rollout.buffer.decisions.memories.shape[1] for rollout in trainer.rollouts}) == 2
    one, other = (seating.agents["snapshot-256"] for seating in trainer.league.draw(256))
    assert one is not other
    assert one.network is other.network


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Forgets", "last the new memory (2, 1)"),
        ("TakesNone", "must take forward(observations, memory)"),
        ("Undeclared", "declare memory_size"),
        ("Vague", "memory_size = (2, 8)"),
    ],
)
def test_a_bad_recurrent_network_gets_one_line(refused, tiny, users_code, name, message):
    users_code(COUNTER)
    assert message in refused("train", "--config", tiny, "--set", f"policy.network=mine:{name}")
    assert not Path("runs").exists()
