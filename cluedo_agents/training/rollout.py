"""Playing one variant's games with the policy, at any number of seats, into a buffer."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from cluedo_agents.networks.interface import Outputs
from cluedo_agents.training import hardware
from cluedo_agents.training.buffer import Decisions, SeatBuffer
from cluedo_agents.training.config import Config, Variant, function_named
from cluedo_agents.training.league import Seating
from cluedo_agents.training.legal import LegalActions
from cluedo_env import Games


class Rollout:
    """`network` and `reference` are the run's own. It plays with twins of them, built for this variant's sizes."""

    def __init__(
        self,
        config: Config,
        variant: Variant,
        count: int,
        network: nn.Module,
        reference: nn.Module | None,
        workers: hardware.Workers,
    ) -> None:
        env, rules, design = config.env, variant.rules(), config.design
        self.variant, self._settings, self._workers = variant, config.ppo, workers
        self.network = design.twin_for(rules, network)
        self._reference = None if reference is None else design.twin_for(rules, reference).eval()
        self._bfloat16 = config.bfloat16 and hardware.has_fast_bfloat16(config.device)
        # With `last_player_wins` the limit is a rule of the game. A user's reward says itself what a draw is worth.
        usual = ("loss" if env.reward else "draw") if rules.last_player_wins else "bootstrap"
        self._turn_limit = config.ppo.turn_limit or usual
        self.games = Games(
            rules,
            count,
            0,
            # Side by side, small tables spare the network the work on their empty seats.
            players=sorted(np.resize(variant.players, count).tolist()),
            **env.model_dump(include={"actions", "beliefs", "events", "tallies", "shaping"}),
            reward=function_named(env.reward) if env.reward else None,
            skip_forced=True,
            gamma=config.ppo.gamma,
            threads=workers.cores,
        )
        spec, seats = replace(design, rules=rules).spec, int(self.games.players.max())
        self.buffer = SeatBuffer(spec, config.ppo.rollout, count, seats, workers.device, config.algorithm != "ppo")
        self.game_seconds = 0.0
        """Time spent in the games, the rivals' decisions included."""

    def run_network(self, observations: Tensor) -> Outputs:
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            logits, value, *guess = self.network(observations)
        return Outputs(logits.float(), value.float(), *guess)

    def collect(self, seating: Seating) -> None:
        games, buffer = self.games, self.buffer
        self.network.eval()
        buffer.reset()
        for _ in range(self._settings.rollout):
            began = time.perf_counter()
            seen = games.observations, games.masks, games.envelopes()
            self.game_seconds += time.perf_counter() - began

            # A seat that is out still shows cards, but has nothing at stake.
            decisions = buffer.add(games.to_move, counted=~games.out)
            uniforms = torch.rand(len(games), device=self._workers.device)
            self._workers.map(partial(self._decide, decisions, seen, uniforms), self._workers.parts(len(games)))
            actions = decisions.actions.numpy(force=True)

            began = time.perf_counter()
            seating.seat_rivals(games)
            games.step(actions)
            self.game_seconds += time.perf_counter() - began
            buffer.pay(games.rewards + self._worth_at_turn_limit(), games.ended)
            seating.learn_from(games)

    @torch.no_grad()
    def _decide(self, decisions: Decisions, seen: tuple[np.ndarray, ...], uniforms: Tensor, part: slice) -> None:
        """Fill in the decisions of some of the games."""
        rows = decisions.cut(part)
        for column, array in zip((rows.observations, rows.masks, rows.envelopes), seen, strict=True):
            column.copy_(torch.from_numpy(array[part]))
        outputs, legal = self.run_network(rows.observations), LegalActions(rows.masks, self._workers.device)
        log_probs = legal.log_probs(outputs.logits)
        rows.actions.copy_(legal.sample(log_probs, uniforms[part]))
        rows.log_probs.copy_(legal.of_actions(log_probs, rows.actions))
        rows.values.copy_(outputs.value[:, 0])
        if self._reference is not None:
            legal.write(rows.reference, legal.log_probs(self._reference(rows.observations)[0]))
        elif rows.reference.numel():
            legal.write(rows.reference, log_probs)

    @torch.no_grad()
    def _worth_at_turn_limit(self) -> np.ndarray:
        """By [game, seat], what the seats of the games that were just cut off get in place of a result."""
        games = self.games
        worth, cut_off = np.zeros_like(games.rewards), games.ended & games.truncated[:, None]
        if self._turn_limit == "draw":
            worth += cut_off / games.players[:, None]
        elif self._turn_limit == "bootstrap" and cut_off.any():
            observations = torch.as_tensor(games.final_observations[cut_off[games.done]], device=self._workers.device)
            worth[cut_off] = self._settings.gamma * self.run_network(observations).value[:, 0].numpy(force=True)
        return worth
