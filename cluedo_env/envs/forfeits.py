"""The warning that an episode was lost to an illegal action."""

import traceback
import warnings

# The checkers of Gymnasium, Stable-Baselines3 and TorchRL ignore the mask on purpose, and treat a warning as a flaw.
_CHECKERS = ("check_env", "check_env_specs")


class ForfeitWarning:
    """Warns once for an environment. Otherwise a policy that ignores the mask would score 0 with no explanation."""

    def __init__(self) -> None:
        self._was_given = False

    def give(self) -> None:
        """Warn, unless this environment has already warned or a library's checker is playing it."""
        if self._was_given or any(frame.f_code.co_name in _CHECKERS for frame, _ in traceback.walk_stack(None)):
            return
        self._was_given = True
        # The warning comes from this line, so that Python shows it once however many environments give it.
        warnings.warn(
            "an episode was forfeited, because its action was illegal: the action mask is probably being ignored. "
            "Choose among the actions that `action_mask` allows. With Stable-Baselines3, use MaskablePPO, and take "
            "evaluate_policy and MaskableEvalCallback from sb3_contrib.common.maskable, since the plain ones ignore "
            "masks.",
            stacklevel=1,
        )
