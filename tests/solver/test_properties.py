"""Random games: in every style they mean the same, a slip is never misread, and the counts are a brute force's."""

import itertools
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from cluedo_agents.solver import from_json
from cluedo_agents.solver.log.read import read_case
from cluedo_agents.solver.solve import solve_case
from cluedo_env import CluedoError
from notes import FINNS, TABLES, as_json, as_log, as_spreadsheet, meaning, play

RULES = ["first", "all", "partial"]
SMALL = (["plum", "white", "green"], ["rope", "dagger", "pistol"], ["study", "kitchen", "garage", "bedroom"])
SMALL_LINES = "".join(
    f"\n{key}: {', '.join(kind)}" for key, kind in zip(["suspects", "weapons", "rooms"], SMALL, strict=True)
)


def game(rng, names, answers, **more):
    return play(rng, rng.sample(list(names), rng.randint(3, 6)), answers, **more)


@pytest.mark.parametrize("answers", RULES)
@pytest.mark.parametrize("names", [*TABLES, FINNS], ids=lambda names: next(iter(names)))
def test_every_style_means_the_same(names, answers):
    for seed in range(4):
        table = game(rng := random.Random(f"{seed} {names} {answers}"), names, answers)
        expected = meaning(from_json.read_case(as_json(table), Path()))
        logs = [as_log(rng, table), *[as_spreadsheet(rng, table)] * (answers == "first")]
        for log in logs:
            assert meaning(log) == expected, log


def slips(rng, word):
    """Each keeps the word's meaning or makes it doubtful. None makes it another word of a log."""
    at = rng.randrange(len(word))
    doubt = rng.choice(["maybe", "probably", "ehkä", "perhaps", "supposedly", "🤔", "~", "≠"])
    return [
        word[:at] + "q" + word[at:],
        word[:at] + "z" + word[at + 1 :],
        word + "?",
        f"{doubt} {word}",
        f"{word} {doubt}",
    ]


@pytest.mark.parametrize("names", [*TABLES[:2], FINNS], ids=lambda names: next(iter(names)))
def test_a_slip_in_any_word_is_refused_or_changes_nothing(names):
    refused = 0
    for seed in range(18):
        table = game(rng := random.Random(f"{seed} {names}"), names, RULES[seed % 3], turns=3)
        log = as_log(rng, table)
        expected = meaning(from_json.read_case(as_json(table), Path()))
        players = next(line for line in log.split("\n") if re.match("players|Order|pelaajat", line))
        words = [word for word in re.finditer(r"\w+", log) if not 0 <= word.start() - log.index(players) < len(players)]
        for word in rng.sample(words, 4):
            typed = log[: word.start()] + rng.choice(slips(rng, word[0])) + log[word.end() :]
            try:
                assert meaning(typed) == expected, typed
            except CluedoError:
                refused += 1
    assert refused > 54


def all_deals(players):
    """Every envelope, and every way to share out the rest in hands that are within one card of each other."""
    for envelope in itertools.product(*SMALL):
        pack = [card for kind in SMALL for card in kind if card not in envelope]
        yield from ((set(envelope), hands) for hands in shares(pack, players, len(pack) // players))


def shares(pack, players, least):
    if not players:
        yield from [[]] * (not pack)
    for size in (least, least + 1) if players else ():
        for hand in map(set, itertools.combinations(pack, size)):
            if least * (players - 1) <= len(pack) - size <= (least + 1) * (players - 1):
                yield from ([hand, *rest] for rest in shares([c for c in pack if c not in hand], players - 1, least))


def fits(table, envelope, hands):
    for verb, seat, cards, answers in table.events:
        if verb == "accuses" and envelope == set(cards):
            return False
        if verb in ("has", "lacks") and (cards[0] in hands[seat]) != (verb == "has"):
            return False
        for other, could, seen in answers:
            if bool(hands[other] & set(cards)) != could or (seen and seen not in hands[other]):
                return False
    return hands[0] == set(table.hands[0])


@pytest.mark.parametrize("players", [3, 4])
def test_counts_with_unknown_hand_sizes_are_a_brute_forces(players):
    deals = list(all_deals(players))
    for seed in range(3):
        table = play(rng := random.Random(seed), TABLES[0][:players], RULES[seed % 3], SMALL, turns=3)
        either = [rng.choice(table.hands[1]), *rng.sample(SMALL[2], 2)]
        named = [table.hands[2][0] if table.hands[2][0] in kind else kind[0] for kind in SMALL]
        more = f"\nBen has {' or '.join(either)}\nBen suggests {', '.join(named)}; somebody shows"
        fitting = [
            (envelope, hands)
            for envelope, hands in deals
            if fits(table, envelope, hands) and hands[1] & set(either) and set(named) - hands[1] - envelope
        ]
        result = solve_case(read_case(as_log(rng, table) + SMALL_LINES + more, Path()))
        assert result["deals"] == len(fitting)
        holders = [*table.players, "envelope"]
        counts = Counter(
            (card, holder)
            for envelope, hands in fitting
            for holder, hand in zip(holders, [*hands, envelope], strict=True)
            for card in hand
        )
        assert result["probabilities"] == {
            card: {holder: counts[card, holder] / len(fitting) for holder in holders} for kind in SMALL for card in kind
        }
        for each in result["envelopes"]:
            assert each["probability"] == sum(set(each["cards"]) == envelope for envelope, _ in fitting) / len(fitting)
