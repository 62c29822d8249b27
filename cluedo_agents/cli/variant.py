"""The flags that choose a variant or a task, which the commands that play games share."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cluedo_agents.cli.common import warn
from cluedo_agents.tasks.terms import broken_by_config
from cluedo_env import Rules
from cluedo_env.envs.tasks import TASKS
from cluedo_env.render.story import listed
from cluedo_env.variant.rules import RULE_OPTIONS, RuleOption

if TYPE_CHECKING:
    from cluedo_agents.training.config import Config

TaskName = Annotated[
    str | None, Option("--task", help=f"A task, which fixes the rules and the rivals: {listed(list(TASKS), 'or')}.")
]


def warn_of_broken_terms(config: "Config", name: str = "this run") -> None:
    """Say before training, not after it, if a config's runs will not count on its task."""
    if config.task and (broken := broken_by_config(TASKS[config.task], config)):
        warn(f"{name} breaks the terms of {config.task}, so it can be scored only as a reference: {'; '.join(broken)}")


def _flag(rule: RuleOption) -> Any:
    """Its default is None, so that only a flag that is given overrides a preset."""
    name, allowed = rule.name.replace("_", "-"), rule.allowed
    values = f"{allowed[0]} to {allowed[-1]:,}" if isinstance(allowed, range) else listed(allowed, "or")
    text = f"{rule.help.capitalize()}: {values}." if values else f"{rule.help.capitalize()}."
    if rule.type is bool:
        text += f" [default: {'yes' if rule.default else 'no'}]"
        return Annotated[bool | None, Option(f"--{name}/--no-{name}", help=text)]
    if rule.default is not None:
        text += f" [default: {rule.default}]"
    return Annotated[rule.type | None, Option(f"--{name}", help=text)]


_FLAGS = {rule.name: _flag(rule) for rule in RULE_OPTIONS}


def with_rules(command: Callable[..., None]) -> Callable[..., None]:
    """Put the variant's flags in place of a command's parameter `rules` or `variant`.

    `rules` then gets the `Rules`, and `variant` a dict of just those keywords that were given.
    """
    parameters = dict(inspect.signature(command).parameters)
    wants_rules = "rules" in parameters
    del parameters["rules" if wants_rules else "variant"]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in _FLAGS if (value := arguments.pop(name)) is not None}
        command(**arguments, **({"rules": Rules(**given)} if wants_rules else {"variant": given}))

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = [parameter.replace(kind=keyword) for parameter in parameters.values()]
    flags = [inspect.Parameter(name, keyword, default=None, annotation=flag) for name, flag in _FLAGS.items()]
    # Typer reads a command's options from these two.
    run.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
    return run
