"""The PettingZoo environment: every seat is an agent, and every decision is asked."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from cluedo_env import checks
from cluedo_env.batch.kernels import report_on
from cluedo_env.batch.records import REPORT
from cluedo_env.batch.rewards import Ledger, Rewards
from cluedo_env.encodings.hidden import hidden_size
from cluedo_env.envs.forfeits import ForfeitWarning
from cluedo_env.envs.inputs import AEC_KEYWORDS, REWARD_KEYWORDS, encoding_from, one_choice, rules_from
from cluedo_env.envs.keywords import SHARED, takes_keywords
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.game.game import Game, View
from cluedo_env.render import RENDER_MODES, check_render_mode, render
from cluedo_env.rules.chance import derive_seed

_SCRIPT = ("deal", "first", "characters", "dice", "draws")


@takes_keywords(*AEC_KEYWORDS)
class CluedoAECEnv(AECEnv):
    """One game in which every seat is an agent, as a PettingZoo environment. `aec_env` makes it.

    The agents are `player_0` onwards, and each is asked for every decision, even a forced one. A wrong accuser stays
    among the agents to the end, since they still show cards. An illegal action ends the game with no winner. At the
    end, each agent's `info` has the flags `won` and `illegal_action`.

    Args:
        {keywords}

    Attributes:
        rules: The `Rules` that are played.
        state_space: The `Box` of `state()`.
    """

    metadata = {  # noqa: RUF012 - PettingZoo's own form
        "name": "cluedo_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(self, **keywords: Any) -> None:
        super().__init__()
        given = checks.fields(keywords, "aec_env's keywords", [], AEC_KEYWORDS)
        self.render_mode = check_render_mode(given.get("render_mode"))
        settings = {key: given.get(key, SHARED[key].default) for key in AEC_KEYWORDS}
        self._raises = checks.choice(settings["on_illegal"], "on_illegal", ["forfeit", "raise"]) == "raise"
        self._illegal_reward = checks.number(settings["illegal_reward"], "illegal_reward", -1e6, 0)
        self._forfeit_warning = ForfeitWarning()
        self._payment = Rewards(**{key: settings[key] for key in REWARD_KEYWORDS})
        self.rules = rules_from(given)
        self._encoding = encoding_from(given)
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        size = self._encoding.observation_size(self.rules)
        actions = len(self._encoding.action_table(self.rules))
        self.state_space = spaces.Box(-1.0, 1.0, (hidden_size(self.rules) + size,), np.float32)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(-1.0, 1.0, (size,), np.float32),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._seed: int | None = None

    def observation_space(self, agent: str) -> spaces.Space:
        """Return an agent's observation space: a `Dict` of `observation` and `action_mask`.

        Args:
            agent: A name such as `"player_0"`.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        """Return an agent's `Discrete` action space.

        Args:
            agent: A name such as `"player_0"`.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new game.

        Args:
            seed: Starts a new series of games. Without it, the series goes on.
            options: `deal`, `first`, `characters`, `dice` and `draws` script the game, as in `Game`. Other keys are
                ignored.
        """
        # PettingZoo requires that unknown options are accepted.
        script = {key: value for key, value in (options or {}).items() if key in _SCRIPT}
        seed = self._seed if seed is None else seed
        self._game = Game(self.rules, seed, **script)
        self._seed = None if seed is None else derive_seed(seed, "next game")
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        size = self._encoding.observation_size(self.rules)
        self._ledger = Ledger(self._payment, np.array([self.rules.players]), size)
        self.agent_selection = self.agents[self._game.first]
        if self.render_mode == "human":
            self.render()

    def _seat(self, agent: str) -> int:
        return self.possible_agents.index(checks.choice(agent, "agent", self.possible_agents))

    def view(self, agent: str) -> View:
        """Return the `View` of an agent's seat: everything that it knows, and nothing else.

        Args:
            agent: A name such as `"player_0"`.
        """
        return self._game.view(self._seat(agent))

    def game(self) -> Game:
        """Return a copy of the whole `Game`, with its hidden cards. It is for records, never for agents."""
        return self._game.copy()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """Return what an agent observes now.

        Args:
            agent: A name such as `"player_0"`.

        Returns:
            A dict with the float32 `observation` of shape `(size,)` and the int8 `action_mask` of shape `(actions,)`.
            While another agent is to move, the mask is all zeros.
        """
        view = self.view(agent)
        encoding = self._encoding
        mask = view.action_mask(encoding.actions, encoding.beliefs).astype(np.int8)
        if view.is_over:
            mask[0] = 1  # as in the other environments, an ended game's mask is not empty
        return {
            "observation": view.observation(encoding.beliefs, encoding.events, encoding.tallies),
            "action_mask": mask,
        }

    def state(self) -> np.ndarray:
        """Return `CluedoEnv.state` for the selected agent's seat. It is for critics: a policy must not see it."""
        agent = self.agent_selection
        return np.hstack([self._game.state(self._seat(agent)), self.observe(agent)["observation"]])

    def describe(self, action: int) -> str:
        """Return the text of an action, such as `"suggest plum rope"`.

        Args:
            action: A number in the environment's action space.
        """
        return self._encoding.describe(self.rules, action)

    def step(self, action: Any) -> None:
        """Play the selected agent's action, and select the agent that decides next.

        Args:
            action: The number of an action that the mask allows, or `None` for an agent whose episode has ended.

        Raises:
            IllegalActionError: The action is not a number, or it is illegal and `on_illegal` is `"raise"`.
        """
        agent = self.agent_selection
        game = self._game
        if self.terminations[agent] or self.truncations[agent]:
            return self._was_dead_step(action)
        choice = one_choice(action)
        view = self.view(agent)
        offender = None
        try:
            game.apply(view.expand(choice, self._encoding.actions, self._encoding.beliefs))
        except IllegalActionError:
            if self._raises:
                raise IllegalActionError(f"action {brief(action)} is not legal now; choose from the mask") from None
            offender = view.seat
        self._clear_rewards()
        self._cumulative_rewards[agent] = 0.0
        if offender is None and game.to_move is not None:
            self.agent_selection = self.possible_agents[game.to_move]
        else:
            self._end(offender)
        if not self._payment.are_plain:
            observations, reports = self._encode([view])
            self._ledger.note([0], [view.seat], observations, choice, reports)
            self._pay(offender)
        if offender is not None:
            self.rewards[agent] += self._illegal_reward
        self._accumulate_rewards()
        if offender is not None:
            self._forfeit_warning.give()
        if self.render_mode == "human":
            self.render()

    def _end(self, offender: int | None) -> None:
        """End every agent's episode. `offender` is the seat whose illegal action ended the game, if any."""
        for seat, agent in enumerate(self.agents):
            self.truncations[agent] = self._game.outcome == "truncated"
            self.terminations[agent] = not self.truncations[agent]
            self.rewards[agent] = float(self._game.winner == seat)
            self.infos[agent] = {"won": self._game.winner == seat, "illegal_action": seat == offender}

    def _encode(self, views: list[View]) -> tuple[np.ndarray, np.ndarray]:
        """Return the observations and reports of these views, as a batch would give them."""
        encoding = self._encoding
        reports = np.zeros(len(views), REPORT)
        for index, view in enumerate(views):
            report_on(view.for_kernels()[0], encoding.array, reports[index : index + 1])
        observations = [view.observation(encoding.beliefs, encoding.events, encoding.tallies) for view in views]
        return np.array(observations), reports

    def _pay(self, offender: int | None) -> None:
        """Pay the seats whose episodes have just ended, and the one that decides again."""
        game = self._game
        has_ended = self._game.is_over or offender is not None
        stopped = np.isin(np.arange(self.rules.players), game.view(0).out) | has_ended
        _, stopped_seats = self._ledger.close(stopped[None])
        seats = stopped_seats.tolist()
        if not has_ended and game.to_move not in seats and self._ledger.owed[0, game.to_move]:
            seats.append(game.to_move)
        if not seats:
            return
        observations, reports = self._encode([game.view(seat) for seat in seats])
        if offender is not None:
            reports["terminated"] = True
            reports["illegal"] = np.equal(seats, offender)
        paid = self._ledger.pay(np.zeros(len(seats), int), np.array(seats), observations, reports)
        for seat, reward in zip(seats, paid.tolist(), strict=True):
            self.rewards[self.possible_agents[seat]] = reward

    def render(self) -> Any:
        """Show the game as the selected agent sees it. The result is as in `CluedoEnv.render`."""
        return render(self.view(self.agent_selection), self.render_mode) if self.render_mode else None

    def close(self) -> None:
        """Do nothing. PettingZoo requires this method of any environment that renders."""


def make_aec_env(**keywords: Any) -> AECEnv:
    """Make the environment, inside the wrapper that refuses calls before `reset`."""
    return OrderEnforcingWrapper(CluedoAECEnv(**keywords))
