import csv
import io
import json
import re
from math import comb, factorial
from pathlib import Path

import pytest

from cluedo_env import Rules
from support import ROOT, position

LOG = (ROOT / "examples" / "table.log").read_text()


@pytest.fixture
def solve(cluedo):
    def run(content):
        data = (
            content
            if isinstance(content, bytes)
            else (content if isinstance(content, str) else json.dumps(content)).encode()
        )
        Path("case.txt").write_bytes(data)
        cluedo("solve", "case.txt", "--json", "out.json")
        return json.loads(Path("out.json").read_text())

    return run


def both_forms(view):
    """A seat's game as JSON and as a log. The players are called after their pawns, which are cards too."""
    names, places, events = view.characters, {}, []
    lines = [
        f"players: {', '.join(names)}",
        f"me: {names[0]}",
        f"hand: {', '.join(view.hand)}",
        f"face up: {', '.join(view.face_up)}",
    ]
    history = view.history()
    for (seat, _, text, result), following in zip(history, [*history[1:], None], strict=True):
        verb, *words = text.split()
        if verb == "move":
            places[names[seat]] = words[0]
        elif verb == "suggest":
            places[words[0]] = places[names[seat]]
            cards = [*words, places[names[seat]]]
            refuter = None if result is None else names[result]
            shown = following.text[5:] if refuter and following else ""
            events.append(
                {"suggestion": {"by": names[seat], "cards": cards, "refuted_by": refuter, "shown": shown or None}}
            )
            lines.append(f"{names[seat]} suggests {', '.join(cards)}; {refuter or 'nobody'} shows {shown}")
        elif verb == "peek" and result:
            events.append({"peek": {"card": result}})
            lines.append(f"{names[seat]} peeks at {result}")
        elif verb == "accuse":
            events.append({"wrong_accusation": {"by": names[seat], "cards": words}})
            lines.append(f"{names[seat]} accuses {', '.join(words)}; wrong")
    return {"players": names, "me": names[0], "hand": view.hand, "face_up": view.face_up, "events": events}, "\n".join(
        lines
    )


@pytest.mark.parametrize("players", range(2, 7))
def test_both_forms_give_the_engines_beliefs(solve, players):
    view = next(view for seed in range(9) if not (view := position(Rules(players), seed, 50).view(0)).is_over)
    for form in both_forms(view):
        result = solve(form)
        assert result["deals"] == view.deal_count()
        for card, odds in result["probabilities"].items():
            assert [odds[name] for name in [*view.characters, "envelope"]] == [
                view.probability(card, holder) for holder in [*range(players), "envelope"]
            ]
        assert result["envelopes"][0]["probability"] == view.envelopes().max()


def spreadsheet(delimiter):
    text, rows = io.StringIO(), [re.split(r"[,;] ", line) for line in LOG.splitlines()]
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(row + [""] * (8 - len(row)) for row in rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "typed",
    [
        LOG.replace("\n", "\r\n").encode("utf-8-sig"),
        LOG.encode("utf-16"),
        LOG.replace("Rope", "Köysi").encode("cp1252"),
        "Friday night: game 2\n\n# a note\n" + LOG.replace("\n", "  \n\n"),
        LOG.replace("Scarlet, Pistol", "Revolver and Miss Scarlett")
        .replace("Dagger", "knife")
        .replace("Wrench", "SPANNER"),
        LOG.replace("Green, Dagger, Bedroom;", "Rev. Green with the dagger in the bedroom."),
        LOG.replace("Red suggests", "1. I suggest").replace("nobody", "No one"),
        *map(spreadsheet, ",;\t"),
    ],
    ids=range(10),
)
def test_a_log_as_people_type_and_save_it(solve, typed):
    assert solve(typed) == solve(LOG)


def test_the_samples_in_the_manual(solve):
    samples = re.findall(r"```(?:json|text)\n(.*?)```", (ROOT / "docs" / "solver.md").read_text(), re.DOTALL)
    assert len(samples) > 3
    assert all(solve(text)["deals"] > 1 for text in samples)


def test_a_slow_count_shows_its_progress(cluedo, monkeypatch):
    Path("game.log").write_text("edition: master-detective\nplayers: a, b, c")
    assert "Counting" not in cluedo("solve", "game.log").err
    monkeypatch.setattr("cluedo_agents.cli.solve._QUIET_SECONDS", 0)
    assert "Counting deals 5 of 10" in cluedo("solve", "game.log").err


def test_the_read_odds_stand_apart_from_the_certain_ones(cluedo):
    asked = ["Green, Dagger, Kitchen", "White, Dagger, Study", "Plum, Dagger, Garage"]
    Path("game.log").write_text(
        LOG.partition("Red suggests")[0] + "".join(f"Blue suggests {each}; Red shows\n" for each in asked)
    )
    out = cluedo("solve", "game.log", "--json", "out.json").out
    result = json.loads(Path("out.json").read_text())
    counted, read = result["probabilities"], result["read"]
    assert {card: list(odds) for card, odds in read.items()} == {card: list(odds) for card, odds in counted.items()}
    for card, odds in read.items():
        assert sum(odds.values()) == pytest.approx(1)
        for holder, chance in odds.items():
            assert chance == counted[card][holder] if counted[card][holder] in (0, 1) else 0 < chance < 1
    reason = next(each for each in result["reasons"] if each["card"] == "dagger")
    assert (reason["player"], reason["times"]) == ("Blue", 3)
    has_risen = read["dagger"]["envelope"] > counted["dagger"]["envelope"]
    assert reason["inference"] in (("seeks", "may_lack") if has_risen else ("holds", "may_hold"))
    first = result["reasons"][0]
    assert f"{first['words']}. It is ~{read[first['card']]['envelope']:.0%} to be in the envelope" in out
    assert re.search(r"Dagger .*% +~\d+% *\n", out)
    assert re.search(r"Rope +yes +- +- +- *\n", out)


def test_with_no_suggestion_of_a_rivals_nothing_is_read(cluedo):
    Path("game.log").write_text(LOG.partition("Blue suggests")[0])
    assert "~" not in cluedo("solve", "game.log", "--json", "out.json").out
    result = json.loads(Path("out.json").read_text())
    assert result["read"] == result["probabilities"]


def test_an_onlooker_and_unequal_hands(solve):
    result = solve(
        {"board": "classic-1949", "players": ["=1+1", "[b]", "c", "d"], "hand_sizes": [5, 5, 4, 4], "me": None}
    )
    assert result["deals"] == 324 * 8568 * 1287 * 70
    assert result["probabilities"]["hall"]["=1+1"] == pytest.approx(8 / 9 * 5 / 18)
    assert result == solve("board: classic-1949\nplayers: =1+1, [b], c, d\nhand sizes: 5, 5, 4, 4")


def test_the_output_says_what_was_read_and_skipped(cluedo):
    Path("game.log").write_text("Friday \x1b[2J\n" + LOG.replace("; wrong", "; wrong # ha"))
    out = cluedo("solve", "game.log", "--explain").out
    assert "Read 4 events: 3 suggestions, 1 accusation." in out
    assert "Cards: mansion-2012" in out
    assert "Red (me) 6, Blue 6, Gold 6" in out
    assert "Skipped line 1: a title, 'Friday \\x1b[2J'.\nSkipped line 8: a comment, '# ha'." in out
    assert "line 7: Red lacks Scarlet, Pistol, Courtyard; Blue lacks Scarlet, Pistol, Courtyard." in out
    assert "Deals that fit: 6,338" in out


def test_a_count_too_large_to_be_exact_is_not_given_as_exact(cluedo):
    Path("game.log").write_text("edition: master-detective\nplayers: a, b, c, d, e, f")
    deals = 10 * 8 * 12 * comb(6, 3) * factorial(27) // (factorial(4) * factorial(5)) ** 3
    assert f"Deals that fit: about {deals:.3g}\n" in cluedo("solve", "game.log", "--json", "out.json").out
    written = json.loads(Path("out.json").read_text())["deals"]
    assert isinstance(written, float)
    assert written == pytest.approx(deals, rel=1e-12)


def test_a_certainty_stays_exact_where_the_counts_are_rounded(solve):
    result = solve("edition: master-detective\nplayers: a, b, c, d, e, f\nb has Rose\nc has Rope or Poison")
    assert result["deals"] > 2**53
    assert result["probabilities"]["rose"]["b"] == 1


def test_the_next_question_avoids_a_card_that_a_rival_would_show_again(solve):
    questions = solve(LOG)["questions"]
    assert all("dagger" not in question["cards"] for question in questions)
    assert questions[0]["bits"] > questions[-1]["bits"] > 0


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (LOG + "Blue has Green\nGold has Dagger\nGold has Rope\n", "line 9: no deal fits"),
        (LOG + "Gold lacks White\n\nGold lacks Bathroom\nGold has Green\n", "line 10: no deal fits"),
        (LOG.replace("Bedroom;", "Bedrom;", 1), "line 4: unknown card 'bedrom': did you mean 'bedroom'"),
        (LOG.replace("Gold shows", "Golf shows"), "line 5: unknown player"),
        (LOG.replace("; Gold shows", ""), "line 5: a suggestion must say"),
        (LOG.replace("shows Dagger", "shows Pistol"), "line 4: pistol cannot have been shown"),
        (LOG.replace(", Garage", ""), "line 3: the hand has 5 cards"),
        (LOG.replace("Gold\n", "Gold, Pink\n", 1), "face up"),
        ("bord: classic-1949\n" + LOG, "did you mean 'board'"),
        (LOG + "Blue has Green\n" * 1000, "limit of 1,000 events"),
        (LOG + "\n" * 300_000, "limit of 300,000 bytes"),
        ('{"players": ' + "[" * 50_000, "nests deeper"),
        ('// Friday\n{"players": ["a", "b"]}', "JSON has no comments"),
    ],
    ids=range(13),
)
def test_a_bad_log_is_told_where(refused, log, message):
    Path("case.txt").write_text(log)
    assert message in refused("solve", "case.txt")
