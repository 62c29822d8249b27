"""From played games to the arrays that styles are fitted on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cluedo_agents.inference.choices import (
    ANY_OTHER,
    CHANNEL_OF_TOPIC,
    CONTEXTS,
    NOT_OFFERED,
    SHOW,
    Script,
    cards_named,
    context_of,
    is_taken,
    list_choices,
    mark_of,
)
from cluedo_agents.inference.marks import MARKS, READINESS, SHEET, mark_cards
from cluedo_agents.inference.scripts import script_of_game
from cluedo_env import Rules
from cluedo_env.beliefs.scratch import thread_scratch
from cluedo_env.compiler import entry

Array = np.ndarray

_OPTION_LABEL = np.dtype([("choice", "i8"), ("mark", "i8"), ("situation", "i8"), ("taken", "i8")])
_CHOICE_LABEL = np.dtype([("ways", "f4"), ("others", "f4")])


class Episode(NamedTuple):
    """One seat's play in one game."""

    rules: Rules
    states: Array
    """An array of one STATE, which has the deal."""
    history: Array
    """The steps to learn from."""
    seat: int
    has_moves: bool = True
    """If false, it is learned as the notes of a real table would show it."""
    chose_shows: bool = True
    """False if the table chose the cards that it showed."""


class Examples(NamedTuple):
    """The choices of some episodes, with the marks that their players truly had."""

    features: Array
    """By [option, feature]."""
    options: Array
    """For each option: the number of its `choice`, its `mark` and `situation`, and whether it was `taken`."""
    episodes: Array
    """By choice, the number of its episode."""
    channels: Array
    """By choice."""
    ways: Array
    """By choice, in how many ways a player at random could have made it."""
    others: Array
    """By choice, how many of those ways share the chance of what was taken."""
    log_ways: Array
    """By choice, its part of a random player's log loss."""
    decisions: Array
    """By episode, the number of its decisions that had a choice."""


@entry
def _label(
    script: Script,
    owns: Array,
    choices: Array,
    options: Array,
    scratch: Array,
    sheets: Array,
    into: tuple[Array, Array],
) -> None:
    variant = script.variants[0]
    sheet = sheets[0]
    by_choice, by_option = into
    for number in range(len(choices)):
        choice = choices[number]
        table = script.tables[choice.step]
        own = owns[choice.step]
        action = script.steps[choice.step].action
        named = cards_named(variant, table, action)
        if choice.topic != SHOW:
            mark_cards(variant.cards, table, own, scratch[0], sheet)
        context = choice.topic * CONTEXTS + context_of(choice.topic, sheet, named)
        offered = 0
        any_taken = False
        by_choice[number].others = 1
        for index in range(choice.first, choice.end):
            option = options[index]
            label = by_option[index]
            label.choice = number
            label.mark = mark_of(choice.topic, option.card, table, own, sheet)
            label.situation = (2 * context + (option.card == READINESS)) * MARKS + label.mark
            label.taken = is_taken(option, action, named, any_taken)
            any_taken |= label.taken == 1
            offered += label.mark != NOT_OFFERED
            if label.taken and option.action == ANY_OTHER:
                by_choice[number].others = choice.others
        by_choice[number].ways = offered if choice.topic == SHOW else choice.ways


def examples_of(episodes: Sequence[Episode]) -> Examples:
    """Replay the episodes, and list their choices. A card that had to be shown is no choice."""
    parts = []
    choices_so_far = 0
    for number, episode in enumerate(episodes):
        script, owns = script_of_game(episode.rules, episode.states, episode.history)
        script = script._replace(has_moves=episode.has_moves)
        choices, options, features = list_choices(script, 1 << episode.seat)
        by_choice = np.empty(len(choices), _CHOICE_LABEL)
        by_option = np.empty(len(options), _OPTION_LABEL)
        _label(script, owns, choices, options, thread_scratch(), np.zeros(1, SHEET), (by_choice, by_option))
        is_open = (by_choice["ways"] > 1) & ((choices["topic"] != SHOW) | episode.chose_shows)
        kept = np.flatnonzero((by_option["mark"] != NOT_OFFERED) & is_open[by_option["choice"]])
        by_option = by_option[kept]
        by_option["choice"] = (is_open.cumsum() - 1 + choices_so_far)[by_option["choice"]]
        choices = choices[is_open]
        by_choice = by_choice[is_open]
        choices_so_far += len(choices)
        # Where ANY_OTHER stands for all the suggestions, the choices that follow tell those apart.
        goes_on = np.append(choices["step"][1:] == choices["step"][:-1], False)[: len(choices)]
        parts.append(
            Examples(
                features=features[kept],
                options=by_option,
                episodes=np.full(len(choices), number),
                channels=np.take(CHANNEL_OF_TOPIC, choices["topic"]),
                ways=by_choice["ways"],
                others=by_choice["others"],
                log_ways=np.log(by_choice["ways"] / np.where(goes_on, by_choice["others"], 1)),
                decisions=np.array([len(set(choices["step"].tolist()))]),
            )
        )
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
