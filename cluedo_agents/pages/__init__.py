"""The HTML pages. Every value is escaped, and no page loads anything from elsewhere."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def render_page(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader("cluedo_agents", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return pages.get_template(template).render(**values)
