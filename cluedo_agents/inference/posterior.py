"""`posterior`: a seat's beliefs when it also counts what its rivals chose to do."""

import copy
import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cluedo_agents.inference.deals import list_deals
from cluedo_agents.inference.policies import Weighing, answer_all, replay, weigh_steps
from cluedo_agents.inference.reading import (
    DEALS,
    SMOOTHING,
    UNREADABLE,
    Reading,
    stranger_likelihoods,
    stranger_names,
    weigh_strangers,
)
from cluedo_agents.inference.strangers import Suggestion, notes_of
from cluedo_agents.inference.worlds import Worlds
from cluedo_env import CluedoError, Deal, Game, View, checks
from cluedo_env.agents.traits import find_agent
from cluedo_env.batch.policies import check_policy
from cluedo_env.beliefs.evidence import EVIDENCE, gather
from cluedo_env.beliefs.infostate import InfoStateArrays
from cluedo_env.compiler import Record, entry, kernel, lowest_bit
from cluedo_env.errors import brief
from cluedo_env.game.knowledge import Randomness
from cluedo_env.render.story import happenings
from cluedo_env.variant.cards import ENVELOPE, FACE_DOWN, HOLDERS, NOBODY, members

Array = np.ndarray
MAX_DEALS = 1_000_000
_FEW_WORLDS = 20  # without smoothing most of a sample may be impossible, and it is then drawn again, larger
_LARGER, _LARGEST = 4, 320_000


class Posterior(Reading):
    """The same questions as a `View`'s beliefs answer, with each deal weighed by the rivals' play."""

    def __init__(self, view: View, worlds: Worlds, weights: Array, suggestions: Sequence[Suggestion]) -> None:
        counted, by_holder = np.zeros((HOLDERS, len(view.rules.cards))), view.probabilities()
        for holder in (*range(view.rules.players), "face_down", "envelope"):
            counted[_row_of(holder)] = by_holder[holder]
        super().__init__(view.rules.card_set, worlds, weights, counted, suggestions)
        self.view, self._worlds = view, copy.copy(worlds)

    def probability(self, card: str | int, holder: int | str) -> float:
        """The chance that a seat, `envelope`, `face_up` or `face_down` has the card."""
        counted = self.view.probability(card, holder)  # which checks both
        number = self.view.rules.card_set.card_number(card)
        return counted if counted in (0, 1) else float(self.marginals[_row_of(holder), number])

    def probabilities(self) -> dict[int | str, NDArray[np.float64]]:
        """The same for every holder at once, in the order of `rules.cards`."""
        counted = self.view.probabilities()
        return counted | {holder: self.marginals[_row_of(holder)].copy() for holder in counted if holder != "face_up"}

    def envelopes(self) -> NDArray[np.float64]:
        """The chance of each whole envelope, by suspect, weapon and room."""
        return self.mixed_envelopes(self.view.envelopes())

    def sample_deal(self, rng: Randomness = None) -> Deal:
        return self.sample_game(rng).deal

    def sample_game(self, rng: Randomness = None) -> Game:
        """A whole game on a deal drawn by its weight, in which the rivals know what they then would."""
        states, histories = self.sample_worlds(1, np.random.default_rng(rng))
        return Game.from_state(self.view.rules, states, histories[0])

    def sample_worlds(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The states and histories of so many such games, each with dice of its own to come."""
        counted = rng.binomial(count, self._counted_share)
        sums, drawn = self._weights.cumsum(), copy.copy(self._worlds)
        # Evenly spaced draws have less noise than independent ones.
        indices = np.searchsorted(
            sums, (np.arange(count - counted) + rng.random()) / max(count - counted, 1) * sums[-1:].sum(), "right"
        )
        drawn.likelihoods, drawn.knowledge = {}, {}
        drawn.keep(indices)
        for row, cards in zip(drawn.rows, drawn.deals[:, FACE_DOWN], strict=True):
            unplaced = rng.permutation([card for card in members(cards) if card not in row])
            row[np.flatnonzero(row == NOBODY)[: len(unplaced)]] = unplaced
        steps, seeds = len(self.view.for_kernels()[1]), rng.integers(1 << 62, size=len(drawn))
        parts = [replay(self.view, drawn, np.arange(len(drawn)), steps, seeds)]
        parts += [(states, history[None]) for states, history in (self.view.sample_world(rng) for _ in range(counted))]
        return np.concatenate([states for states, _ in parts]), np.concatenate([history for _, history in parts])


def _row_of(holder: int | str) -> int:
    return int(holder) if isinstance(holder, Integral) else ENVELOPE if checks.word(holder) == "envelope" else FACE_DOWN


class Rivals:
    """The `rivals` argument. Each name is made into an agent once, so that many views can share it."""

    def __init__(self, given: Any) -> None:
        self._by_seat = isinstance(given, list | tuple)
        self._entries = [self._weights(entry) for entry in (given if self._by_seat else [given])]
        made = {key: _policy(key) for entry in self._entries for key, _ in entry if isinstance(key, str | os.PathLike)}
        self._policies = [
            [made[key] if isinstance(key, str | os.PathLike) else _policy(key) for key, _ in entry]
            for entry in self._entries
        ]

    @staticmethod
    def _weights(entry: Any) -> list[tuple[Any, float]]:
        pairs = entry.items() if isinstance(entry, Mapping) else [(entry, 1)]
        weights = [(key, checks.number(weight, "a rival's prior weight", 0, 1e12)) for key, weight in pairs]
        if not (total := sum(weight for _, weight in weights)):
            raise CluedoError("no candidate for a rival has any weight; give at least one a weight above 0")
        return [(key, weight / total) for key, weight in weights]

    def at(self, view: View) -> dict[int, tuple[list[tuple[Any, float]], list[Any]]]:
        """By seat: the candidates as they were given, with their weights, and their policies or None."""
        players = view.rules.players
        if self._by_seat and len(self._entries) != players - 1:
            raise CluedoError(f"rivals lists {len(self._entries)} agents; give {players - 1}, from the seat's left")
        places = {(view.seat + 1 + rival) % players: rival * self._by_seat for rival in range(players - 1)}
        return {seat: (self._entries[place], self._policies[place]) for seat, place in places.items()}


def _is_stranger(candidate: Any) -> bool:
    """Plain `stranger` draws a style for each game, and is read as any stranger is."""
    agent = find_agent(candidate) if isinstance(candidate, str) and "stranger" in candidate.lower() else candidate
    return agent is None or getattr(agent, "draws_a_style", False)


def _policy(candidate: Any) -> Any:
    if _is_stranger(candidate) or candidate == UNREADABLE:
        return None
    policy = candidate if hasattr(candidate, "action_probabilities") else find_agent(candidate)
    check_policy(policy)
    return policy


@entry
def _gather(arrays: InfoStateArrays, evidences: Array) -> None:
    gather(arrays.variants[0].cards, arrays.tables[0], arrays.owns[0], evidences[0])


@kernel
def _fits(cards: Record, evidence: Record, deal: Array) -> bool:
    for holder in range(HOLDERS):
        if evidence.has[holder] & ~deal[holder] or evidence.lacks[holder] & deal[holder]:
            return False
    for holder in range(HOLDERS):
        for word in range(evidence.clauses.shape[1]):
            triples = evidence.clauses[holder, word]
            while triples:
                three = cards.triple_cards[64 * word + lowest_bit(triples)]
                if (three == deal[holder]) if holder == ENVELOPE else not three & deal[holder]:
                    return False
                triples &= triples - 1
    return True


@entry
def _flag_fitting(card_sets: Array, evidences: Array, deals: Array, flags: Array) -> None:
    for index in range(len(deals)):
        flags[index] = _fits(card_sets[0], evidences[0], deals[index])


def suggestions_in(view: View) -> tuple[list[Suggestion], list[int]]:
    """The suggestions so far, and for each card shown in answer its number among all the shows."""
    found: list[Suggestion] = []
    columns, answering, shows, latest = [], list[int](), 0, dict[int, int]()
    accuses_first = view.rules.boardless == "none"  # so a suggestion is made in place of an accusation
    for event in happenings(view):
        if event.kind in ("pass", "suggest" * accuses_first) and event.seat in latest:
            found[latest[event.seat]] = found[latest[event.seat]]._replace(declined=True)
        if event.kind == "suggest":
            latest[event.seat], answering = len(found), list(event.answered)
            found.append(Suggestion(event.seat, event.cards, {}, event.passed))
        elif event.kind == "show":
            if found and event.other == found[-1].asker and answering[:1] == [event.seat]:
                found[-1].shown[answering.pop(0)] = event.cards[0] if event.cards else None  # type: ignore[index]
                columns.append(shows)
            shows += 1
        elif event.kind == "accuse" and event.seat in latest:
            found[latest[event.seat]] = found[latest[event.seat]]._replace(accused=event.cards)
    return found, columns


class Observer:
    """One seat's posterior through one game. It keeps its worlds, so each of the rivals' decisions is weighed once.

    In a hurry it thins out faint worlds, and so is seldom exact.
    """

    def __init__(self, rivals: Rivals, smoothing: float = SMOOTHING, deals: int = DEALS, hurry: bool = False) -> None:
        self._rivals, self._hurry = rivals, hurry
        self._smoothing = checks.number(smoothing, "smoothing", 0, 1)
        self._most = checks.whole(deals, "deals", 1, MAX_DEALS)
        self._worlds: Worlds | None = None
        self._steps, self._row, self._past = 0, b"", b""

    def _catch_up(self, view: View) -> Worlds:
        """The worlds so far that fit the view, or else new ones."""
        arrays, evidence, edition = view.for_kernels()[0], np.zeros(1, EVIDENCE), view.rules.card_set
        _gather(arrays, evidence)
        row = arrays.owns["row"][0]
        past = repr((view.seat, view.hand, view.face_up, view.characters)).encode() + view.for_kernels()[1].tobytes()
        is_same_game, self._past = past.startswith(self._past), past
        if (worlds := self._worlds) is not None and is_same_game and row.tobytes() == self._row:
            _flag_fitting(edition.array, evidence, worlds.deals, fits := np.empty(len(worlds), bool))
            weights = worlds.weights()
            # Worlds that were thinned out may be all that is left after a surprise.
            if worlds.exact or weights[fits].sum() > 0.002 * weights.sum():
                worlds.keep(np.flatnonzero(fits))
                return worlds
        rng = np.random.default_rng(0)  # the same view always gives the same posterior
        worlds = self._worlds = Worlds(*list_deals(edition, [evidence], self._most, rng), self._most, rng)
        worlds.rows[:], self._steps, self._row = row, 0, row.tobytes()
        for seat, (candidates, policies) in self._rivals.at(view).items():
            if any(policy is not None for policy in policies):
                worlds.likelihoods[seat] = np.tile([weight for _, weight in candidates], (len(worlds), 1))
                worlds.knowledge[seat] = np.unique(worlds.deals[:, seat], return_inverse=True)[1]
        return worlds

    def weigh(self, view: View) -> Weighing:
        """For `answer_all`. It starts afresh unless the view is the same seat's as before, later in the same game."""
        if not isinstance(view, View):
            raise CluedoError(f"a posterior is made from a View, such as game.view(seat), not {brief(view)}")
        policies = {seat: each for seat, (_, each) in self._rivals.at(view).items()}
        while True:
            worlds = self._catch_up(view)
            yield from weigh_steps(view, worlds, policies, self._smoothing, self._steps, self._hurry)
            self._steps = len(view.for_kernels()[1])
            belief = self._conclude(view, worlds)
            if self._smoothing or belief.exact or belief.effective_deals > _FEW_WORLDS or self._most >= _LARGEST:
                return belief
            self._most, self._worlds = self._most * _LARGER, None

    def _conclude(self, view: View, worlds: Worlds) -> Posterior:
        seats, rules = self._rivals.at(view), view.rules
        suggestions, columns = suggestions_in(view)
        notes = notes_of(suggestions, columns, rules.floor_plan is not None)
        likelihoods, names, all_strangers = {}, {}, True
        for seat, (candidates, _) in seats.items():
            known = worlds.likelihoods.get(seat, np.array([[weight for _, weight in candidates]]))
            parts, names[seat] = [], []
            for (key, _), column in zip(
                candidates, np.broadcast_to(known, (len(worlds), len(candidates))).T, strict=True
            ):
                if _is_stranger(key):
                    styles = stranger_likelihoods(rules.card_set, notes, worlds, seat, rules.players, self._smoothing)
                    parts.append(styles if len(candidates) == 1 else styles * column[:, None])
                    names[seat] += stranger_names()
                else:
                    parts.append(column[:, None])
                    names[seat].append(key if key.__hash__ else repr(key))
            likelihoods[seat] = np.hstack(parts) if len(parts) > 1 else parts[0]
            all_strangers &= len(candidates) == 1 and len(names[seat]) > 1
        weights, rivals = (
            weigh_strangers(worlds, likelihoods) if all_strangers else _weigh_apart(worlds, likelihoods, names)
        )
        if worlds.exact and not weights.any():
            raise CluedoError("these rivals would never have played so, whatever the deal; give a smoothing above 0")
        # With smoothing nothing is impossible, though it may be too unlikely for a float.
        belief = Posterior(view, worlds, weights + 1e-100 * weights.max(initial=0) * bool(self._smoothing), suggestions)
        belief.rivals = rivals
        return belief


def _weigh_apart(
    worlds: Worlds, likelihoods: dict[int, Array], names: dict[int, list[Any]]
) -> tuple[Array, dict[int, dict[Any, float]]]:
    sums = {seat: each.sum(1) for seat, each in likelihoods.items()}
    weights, rivals = worlds.prior * np.prod(list(sums.values()), 0), {}
    for seat, each in likelihoods.items():
        shares = (weights / np.maximum(sums[seat], 1e-300)) @ each if weights.any() else np.ones(each.shape[1])
        rivals[seat] = dict.fromkeys(names[seat], 0.0)
        for name, share in zip(names[seat], (shares / shares.sum()).tolist(), strict=True):
            rivals[seat][name] += share
    return weights, rivals


def posteriors(
    views: Sequence[View], rivals: Any = None, smoothing: float = SMOOTHING, *, deals: int = DEALS
) -> list[Posterior]:
    """The posterior of each view. A network among the rivals is asked about many of them at once."""
    made, views, at_a_time = (
        Rivals(rivals),
        list(views),
        max(MAX_DEALS // checks.whole(deals, "deals", 1, MAX_DEALS), 1),
    )
    parts = (views[start : start + at_a_time] for start in range(0, len(views), at_a_time))
    return [
        belief
        for part in parts
        for belief in answer_all([Observer(made, smoothing, deals).weigh(view) for view in part])
    ]


def posterior(view: View, rivals: Any = None, smoothing: float = SMOOTHING, *, deals: int = DEALS) -> Posterior:
    """The seat's beliefs, with each deal weighed by the chance that the rivals would have played as they did.

    `rivals` is None for strangers, a Policy or its name, a dict of prior weights for several, or a list with one of
    those for each seat from the left. `smoothing` is the share of their decisions taken to be random. At most `deals`
    deals are weighed: past that they are sampled.
    """
    return posteriors([view], rivals, smoothing, deals=deals)[0]
