"""The Gymnasium environment: one learner in one game."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from cluedo_env.envs.episodes import KEYWORDS, Episodes, OneGame
from cluedo_env.envs.inputs import first_seed, gymnasium_seed, one_choice
from cluedo_env.envs.keywords import takes_keywords
from cluedo_env.errors import CluedoError, IllegalActionError, brief
from cluedo_env.render import RENDER_MODES, check_render_mode

Observation = NDArray[np.float32]
Info = dict[str, Any]


@takes_keywords("render_mode", *KEYWORDS)
class CluedoEnv(OneGame, gymnasium.Env[Observation, int]):
    """One learner playing Cluedo against fixed opponents. `gymnasium.make("Cluedo-v1")` makes it.

    Each game draws the learner's seat, its pawn and who begins. The learner is asked only where it has a choice. An
    episode terminates when the learner wins, when it accuses wrongly or when a rival wins, and the turn limit truncates
    it. A game that is over before the learner's first choice is an episode of one step, whose action is ignored. So
    every deal counts, and the mean return is the win rate.

    A rival that has a method `game_over(view)` is called once for each of its seats, in the step that ends the episode
    or in the `reset` that abandons it. `view.is_over` is false there if the game itself could have gone on.

    Gymnasium's wrappers do not forward methods, so call those that are particular to Cluedo on `env.unwrapped`. The
    environment can be pickled or deep-copied in the middle of a game.

    Args:
        {keywords}

    Attributes:
        rules: The `Rules` that are played.
        observation_space: A `Box` of float32 values from -1 to 1. `observation_slices` names its sections.
        action_space: A `Discrete` space. The action mask says which actions are legal now.
        state_space: The `Box` of `state()`.

    Raises:
        CluedoError: A keyword is unknown, or its value is not allowed.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012 - Gymnasium's own form

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(Episodes(1, **keywords), 0, check_render_mode(render_mode))
        if np.any(np.not_equal(keywords.get("players", self.rules.players), self.rules.players)):
            raise CluedoError(
                f"one game has one table size, not {brief(keywords['players'])}; give one number, or use make_vec"
            )
        self._choices = np.zeros(1, np.int64)
        self._has_ended = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Deal a new game, and let the rivals play until the learner's first choice.

        Args:
            seed: Starts a new series of games. It counts modulo 2**63. Without it, the series goes on. An unseeded run
                can be repeated with `reset(seed=env.np_random_seed)`.
            options: Parts of the set-up to fix for this game: the learner's `seat`, and `deal`, `first` and
                `characters` as `Game` takes them.

        Returns:
            The observation, and an `info` whose `action_mask` is an int8 array with 1 for each legal action.
        """
        episodes = self._episodes
        start = episodes.read_options(options)
        if seed is not None or not episodes.is_seeded:
            super().reset(seed=gymnasium_seed(seed))
            episodes.seed(first_seed(self))
        with episodes.guard:
            episodes.reset(episodes.batch.rows, start)
            self._has_ended = False
        return self._show()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        """Play the learner's action, and then the rivals' until the learner has a choice again.

        Args:
            action: The number of an action that the mask allows. A float counts if it is an integer.

        Returns:
            The observation, the reward, `terminated`, `truncated` and `info`. The `info` has the next
            `action_mask`, the flag `illegal_action` and, in the last step of an episode, the flag `won`.

        Raises:
            IllegalActionError: The action is not a number, or it is illegal and `on_illegal` is `"raise"`.
            CluedoError: There has been no `reset`, or none since an error interrupted a step.
        """
        episodes = self._episodes
        episodes.guard.require_usable()
        if self._has_ended:
            if episodes.on_illegal == "raise":
                raise IllegalActionError("the episode has ended; call reset()")
            observation, info = self._show()
            return observation, 0.0, True, False, info | {"illegal_action": True, "won": False}
        self._choices[0] = one_choice(action)
        if episodes.on_illegal == "raise":
            episodes.refuse_illegal(self._choices, as_given=[action])
        with episodes.guard:
            reward = None
            if episodes.rewards.are_plain:
                # The default reward does not need the old arrays. Reusing them saves most of a step's cost.
                batch = episodes.batch
                batch.step(batch.rows, self._choices, (episodes.observations, episodes.masks, episodes.reports))
            else:
                reward = episodes.step(self._choices.copy()).item()
            won, _eliminated, terminated, truncated, illegal, _pending, _turn, _entropy = episodes.reports.item()
            self._has_ended = terminated or truncated
        if reward is None:
            reward = float(won)
        if illegal:
            episodes.forfeit_warning.give()
        observation, info = self._show()
        info["illegal_action"] = illegal
        if self._has_ended:
            info["won"] = won
        return observation, reward, terminated, truncated, info

    def _show(self) -> tuple[Observation, Info]:
        """Return copies of the observation and the mask, after printing the game if a person is watching."""
        if self.render_mode == "human":
            self.render()
        return self._episodes.observations[0].copy(), {"action_mask": self._episodes.masks[0].astype(np.int8)}

    def close(self) -> None:
        """End any outside programs that the rivals run."""
        self._episodes.batch.close()
