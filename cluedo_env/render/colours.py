"""The colour of each card and seat, in any edition."""

from PIL import ImageColor

from cluedo_env.game.game import View
from cluedo_env.variant.edition import Edition

_SUSPECTS = {
    "plum": "#8d52b8",
    "white": "#ffffff",
    "scarlet": "#d8332c",
    "green": "#2e9447",
    "mustard": "#e5b019",
    "peacock": "#2a72cf",
    "peach": "#f7b489",
    "brunette": "#8a5a36",
    "rose": "#f08fb4",
    "gray": "#9aa0a8",
    "orchid": "#d264b6",
    "azure": "#4cc3e0",
}
_WEAPON = "#dfe3e8"
_ROOMS = (
    *("#cfe3c3", "#c9dfe6", "#e3d3c0", "#ecd0c8", "#d5d7dc", "#e6d6e8"),
    *("#f0e0b0", "#d3d6ee", "#c6e6dd", "#ecd3dc", "#dfe2bd", "#c8d8ec"),
)
_SEATS = ("#e0a030", "#3fa7a0", "#d9695f", "#7f8fdc", "#9bbb55", "#c77fc0")


def card_colours(edition: Edition) -> dict[str, str]:
    """A suspect that we do not know has the colour that it is named after, or else one that nobody has."""
    named = {card: card.split("_")[-1] for card in edition.suspects}
    colours = {card: _SUSPECTS[name] for card, name in named.items() if name in _SUSPECTS}
    for card, name in named.items():
        if card not in colours and name in ImageColor.colormap:
            colours[card] = "#" + bytes(ImageColor.getrgb(name)).hex()
    spare = (colour for colour in _SUSPECTS.values() if colour not in colours.values())
    suspects: dict[str, str] = {}
    for card in edition.suspects:
        suspects[card] = colours[card] if card in colours and colours[card] not in suspects.values() else next(spare)
    return suspects | dict.fromkeys(edition.weapons, _WEAPON) | dict(zip(edition.rooms, _ROOMS, strict=False))


def seat_colours(view: View) -> list[str]:
    colours = card_colours(view.rules.card_set)
    return [colours[pawn] for pawn in view.characters] or list(_SEATS[: view.rules.players])
