"""The flags that choose a variant, which every command that plays games shares."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from cluedo_env import Rules
from cluedo_env.render.story import listed
from cluedo_env.variant.rules import RULE_OPTIONS, RuleOption


def _flag(rule: RuleOption) -> Any:
    """Its default is None, so that only a flag that is given overrides a preset."""
    name, allowed = rule.name.replace("_", "-"), rule.allowed
    values = f"{allowed[0]} to {allowed[-1]:,}" if isinstance(allowed, range) else listed(allowed, "or")
    default = {True: "yes", False: "no"}[rule.default] if rule.type is bool else rule.default
    text = f"{rule.help.capitalize()}{': ' * bool(values)}{values}." + f" [default: {default}]" * (default is not None)
    return Annotated[rule.type | None, Option(f"--{name}/--no-{name}" if rule.type is bool else f"--{name}", help=text)]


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
