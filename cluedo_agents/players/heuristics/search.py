"""`search`: plays sampled games forward from its view, and leaves its policy's action only on good evidence."""

from typing import Any, ClassVar

import numpy as np

from cluedo_agents.players.heuristics.builtin import BuiltIn
from cluedo_agents.players.heuristics.informed import Bayesian, Gambler, Reader
from cluedo_agents.players.heuristics.notes import as_notes
from cluedo_agents.players.heuristics.questions import score_cards, score_questions
from cluedo_agents.players.heuristics.routine import Random, suggests
from cluedo_agents.players.heuristics.sheet import Logician, Notetaker
from cluedo_agents.players.heuristics.style import STYLE
from cluedo_env import checks
from cluedo_env.beliefs.infostate import InfoState, believe, forget_world_beliefs, infostate_in_world, likeliest
from cluedo_env.beliefs.worlds import imagine
from cluedo_env.compiler import Record, addressed, call_address, copy_record, kernel
from cluedo_env.encodings.choices import goal_count
from cluedo_env.rules.chance import random_bits
from cluedo_env.rules.legal import list_legal, place_of
from cluedo_env.rules.state import ACCUSING, ENDING, GOING_ANYWHERE, MOVING, PLAYING, START
from cluedo_env.rules.step import BY_CHANCE, apply_action
from cluedo_env.variant.actions import DECLARE, SUGGEST

_POLICIES = {kind.name: kind for kind in (Random, Notetaker, Logician, Bayesian, Gambler, Reader)}
_SEARCH = np.dtype([("rollouts", "i8"), ("address", "i8"), ("policy", [("words", "i8", 24)]), ("guide", STYLE)])
_QUESTIONS = 6
_HORIZON = 120  # turns
# What is expected of another action before any rollout: a little worse than the policy's, give or take.
_PRIOR_GAIN, _PRIOR_SPREAD = -0.02, 0.05


@kernel
def _add_plan(plans: np.ndarray, count: int, action: int) -> int:
    for index in range(count):
        if plans[index].action == action:
            return count
    plans[count].action = action
    plans[count].gain = plans[count].squares = 0.0
    return count + 1


@kernel
def _take_best_question(variant: Record, notes: Record) -> int:
    """The best suggestion that has not been taken yet, or the first if all have."""
    best, most = 0, -np.inf
    for question in range(variant.first_action.show - SUGGEST):
        if notes.question_worth[question] > most:
            best, most = question, notes.question_worth[question]
    notes.question_worth[best] = -np.inf
    return SUGGEST + best


@kernel
def _add_questions(infostate: InfoState, guide: Record) -> int:
    notes, count = as_notes(infostate.scratch.notes), 1
    score_cards(infostate, guide, notes)
    score_questions(infostate, guide, notes)
    for _ in range(_QUESTIONS):
        count = _add_plan(infostate.scratch.plans, count, _take_best_question(infostate.variant, notes))
    if infostate.table.phase == START and infostate.variant.accuse_first:
        count = _add_plan(infostate.scratch.plans, count, DECLARE)
    return count


@kernel
def _list_plans(infostate: InfoState, settings: Record, rng_key: int) -> int:
    """The actions worth trying, with the policy's own first."""
    variant, table, plans = infostate.variant, infostate.table, infostate.scratch.plans
    count = _add_plan(plans, 0, call_address(settings.address, infostate, settings.policy, rng_key))
    if suggests(infostate):
        return _add_questions(infostate, settings.guide)
    if table.phase == MOVING:
        for goal in range(goal_count(variant)):
            stop = variant.toward[place_of(table, infostate.own.seat), table.roll, goal]
            count = _add_plan(plans, count, variant.first_action.move + stop)
    elif table.phase in (START, ENDING, GOING_ANYWHERE):
        for index in range(list_legal(variant, table, infostate.own, infostate.scratch.actions)):
            count = _add_plan(plans, count, infostate.scratch.actions[index])
    return count


@kernel
def _roll_out(infostate: InfoState, settings: Record, action: int, rng_key: int) -> float:
    """The chance of winning a copy of the imagined game after an action."""
    scratch = infostate.scratch
    world = scratch.worlds[1]
    copy_record(world, scratch.worlds[0])
    forget_world_beliefs(scratch)
    table = world.table
    apply_action(infostate.variant, world, action, BY_CHANCE)
    while table.outcome == PLAYING and table.turn < infostate.table.turn + _HORIZON:
        seat = table.to_move
        mover = infostate_in_world(infostate.variant, world, seat, scratch)
        if table.phase == ACCUSING and seat == infostate.own.seat:
            return likeliest(mover)[1]  # the odds have the same mean as the result, and less noise
        chosen = call_address(
            settings.address, mover, settings.policy, random_bits(rng_key, 3 + seat, table.asked[seat])
        )
        apply_action(infostate.variant, world, chosen, BY_CHANCE)
    return 1.0 if table.winner == infostate.own.seat else 0.0  # which it is only as the last player left


@kernel
def _rank(plans: np.ndarray, count: int, worlds: int) -> None:
    """Sort the other plans by what they are now expected to gain over the policy's."""
    for index in range(1, count):
        plan = plans[index]
        mean = plan.gain / worlds
        error = (plan.squares / worlds - mean * mean + 0.1 / worlds) / worlds
        trust = _PRIOR_SPREAD**2 / (_PRIOR_SPREAD**2 + error)
        plan.merit = trust * mean + (1 - trust) * _PRIOR_GAIN
        for place in range(index, 1, -1):
            if plans[place].merit > plans[place - 1].merit:
                copy_record(plans[-1], plans[place])
                copy_record(plans[place], plans[place - 1])
                copy_record(plans[place - 1], plans[-1])


@addressed
def _search(infostate: InfoState, settings: Record, rng_key: int) -> int:
    scratch, plans = infostate.scratch, infostate.scratch.plans
    if infostate.table.phase == ACCUSING:
        return infostate.variant.first_action.accuse + likeliest(infostate)[0]
    count = _list_plans(infostate, settings, rng_key)
    # Early on, rollouts are long and choices matter little, so most of the budget goes unused.
    believe(infostate)
    budget = settings.rollouts * min(max(1.25 - infostate.beliefs.entropy / 4, 0.05), 1.0)
    others, spent, worlds = count - 1, 0, 0
    while others and spent < budget:
        # Every plan meets the same deal and dice, so that chance cancels out of their differences.
        world_key = random_bits(rng_key, 0, worlds)
        imagine(infostate, scratch.history, world_key, scratch.worlds[0], scratch.imagined)
        usual = _roll_out(infostate, settings, plans[0].action, world_key)
        for index in range(1, count):
            gain = _roll_out(infostate, settings, plans[index].action, world_key) - usual
            plans[index].gain += gain
            plans[index].squares += gain * gain
        spent, worlds = spent + count, worlds + 1
        _rank(plans, count, worlds)
        # The field narrows evenly, from all plans after a tenth of the budget to one for its last two fifths.
        count = min(count, max(2, 2 + int((others - 1) * (1.2 - 2 * spent / budget))))
    return int(plans[1 if others and plans[1].merit > 0 else 0].action)


class Search(BuiltIn):
    """`search`: tries its options in sampled games.

    It samples deals uniformly from its view, and replays the public history on each. Its policy's action and a few
    alternatives are played out on the same deals and dice. Poor alternatives are dropped as the budget is spent, and it
    leaves the policy's action only on good evidence. It spends little early in the game, where rollouts are long and
    choices matter little. The policy alone chooses which card to show.

    Args:
        policy: The heuristic that plays the rollouts; any but `stranger`.
        rollouts: The most games to play out for one decision. The default is 1,000.
    """

    name = "search"
    reads_history = True
    limits: ClassVar = {"rollouts": (1, 10_000_000)}
    default_rollouts = 1000
    earlier: ClassVar = {1: {"policy": "gambler-v1"}}

    def __init__(self, policy: str = "gambler", **settings: Any) -> None:
        super().__init__(**settings)
        names = {
            f"{name}-v{release}": (kind, old)
            for name, kind in _POLICIES.items()
            for release, old in kind.earlier.items()
        }
        names = {name: (kind, {}) for name, kind in _POLICIES.items()} | names
        self._policy_name = checks.choice(policy, "rollout policy", names)
        kind, old = names[self._policy_name]
        self.policy = kind(**old)

    @property
    def version(self) -> str:
        if self._policy_name == "gambler":
            return super().version
        return f"{super().version}{',' if self.given else ':'}policy={self._policy_name}"

    def kernel(self) -> Any:
        return _search

    def settings(self, players: int) -> np.ndarray:
        settings, words = np.zeros(1, _SEARCH), self.policy.settings(players).view(np.int64)
        settings["rollouts"] = self.given.get("rollouts", self.default_rollouts)
        settings["address"] = self.policy.address()
        settings["guide"] = Gambler().settings(players)
        settings["policy"]["words"][0, : len(words)] = words
        return settings
