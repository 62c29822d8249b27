"""The keywords that the environments share, with their defaults and descriptions.

The environments collect these in `**keywords`, because a `preset` must give way only to the keywords that the caller
really gave. `takes_keywords` makes them show by name in `help()`, in `inspect.signature` and in the reference.
"""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from cluedo_env.encodings.encoding import Encoding
from cluedo_env.variant.rules import RULE_OPTIONS

_Documented = TypeVar("_Documented", bound=Callable[..., Any])
_PLACEHOLDER = "{keywords}"
_WIDTH = 100


class Keyword(NamedTuple):
    """A keyword's default value, and the description that docstrings give it."""

    default: Any
    description: str


SHARED = {
    **{each.name: Keyword(each.default, f"{each.help.capitalize()}. See `Rules`.") for each in RULE_OPTIONS},
    "players": Keyword(
        4,
        "The number of seats, from 2 to 6. An environment of many games also takes a list of table sizes, which it "
        "repeats over its games.",
    ),
    "opponents": Keyword(
        "logician",
        "Who plays the other seats. Give an agent, or an agent's name, for all of them; a list with one for each "
        "seat, starting from the learner's left; or a dict from agents to weights, from which each game draws one "
        "agent for all its seats. A list of such dicts draws seat by seat.",
    ),
    "actions": Keyword(
        Encoding.actions,
        'The action space. `"full"` has every action of the game. `"compact"` has 77 actions in the standard game, '
        'and chooses the pawn\'s path and the cards to accuse for the learner. `"compact-accuse"` leaves the cards to '
        'accuse to the learner. `Cluedo-v1` sets `"compact"`, which is its only difference from `Cluedo-v0`.',
    ),
    "beliefs": Keyword(
        Encoding.beliefs,
        "Whether the observation, the compact actions and the shaping use exact beliefs: the probability of each "
        "card being in each place, given what the seat has seen.",
    ),
    "events": Keyword(Encoding.events, "How many of the latest events to append to the observation, up to 4,096."),
    "tallies": Keyword(Encoding.tallies, "Whether the observation has the tallies of who asked and answered what."),
    "reward": Keyword(
        None,
        "A function that replaces the default reward, which is 1 for a win and 0 otherwise. It takes a `Transition` "
        "and returns one number for each of its rows.",
    ),
    "shaping": Keyword(
        False,
        "Whether to add 0.1 times the fall in the envelope's entropy to the reward. This is potential-based shaping: "
        "the potential is zero at a termination and is kept at a truncation. With `beliefs=False`, the entropy is "
        "that of the cards not yet seen.",
    ),
    "gamma": Keyword(1.0, "The discount that shaping assumes. If it is the learner's, the best policy is unchanged."),
    "on_illegal": Keyword(
        "forfeit",
        'What an action outside the mask does. `"forfeit"` ends the episode as a loss and sets '
        '`info["illegal_action"]`, with a warning the first time. `"raise"` raises `IllegalActionError` and changes '
        "nothing.",
    ),
    # Were it free, a losing policy could learn to cancel a rival's win by an illegal action.
    "illegal_reward": Keyword(-1, "What the agent that forfeits is paid on top of a loser's reward; at most 0."),
    "threads": Keyword(1, "How many threads step a batch of games. The results do not depend on it."),
    "render_mode": Keyword(
        None,
        '`"ansi"` for text, `"rgb_array"` for a picture, or `"human"` to print the text after every step. Each '
        "shows only what one seat knows.",
    ),
}


def takes_keywords(*names: str, **defaults: Any) -> Callable[[_Documented], _Documented]:
    """Make a decorator that shows shared keywords in the signature and the docstring of a class or a function.

    The keywords replace `**keywords` in the signature, and their descriptions replace `{keywords}` in the docstring.

    Args:
        names: Keys of `SHARED`.
        defaults: Defaults that differ from those in `SHARED`.
    """

    def decorate(target: _Documented) -> _Documented:
        function: Any = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
        signature = inspect.signature(function)
        parameters = {name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD}
        for name in names:
            default = defaults.get(name, SHARED[name].default)
            parameters.setdefault(name, inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
        function.__signature__ = signature.replace(parameters=list(parameters.values()))
        docstring = inspect.cleandoc(target.__doc__ or "")
        target.__doc__ = docstring.replace(_PLACEHOLDER, "\n".join(map(_entry, names)).lstrip())
        return target

    return decorate


def _entry(name: str) -> str:
    """Format one keyword as an entry of a docstring's `Args:` section."""
    text = f"{name}: {SHARED[name].description}"
    return textwrap.fill(text, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)
