"""Random games at a real table, written down as different people would. It shares no code with the solver."""

import csv
import io
from dataclasses import dataclass, field
from pathlib import Path

from cluedo_agents.solver.log.read import read_case

MANSION = (
    ["plum", "white", "scarlet", "green", "mustard", "peacock"],
    ["rope", "dagger", "wrench", "pistol", "candlestick", "lead_pipe"],
    ["courtyard", "games_room", "study", "dining_room", "garage", "living_room", "kitchen", "bedroom", "bathroom"],
)
ENGLISH = {
    "plum": ["Professor Plum", "Prof. Plum"],
    "white": ["Mrs White", "Mrs. White"],
    "scarlet": ["Miss Scarlett"],
    "green": ["Rev. Green", "Mr Green"],
    "mustard": ["Col. Mustard"],
    "dagger": ["knife"],
    "wrench": ["Spanner"],
    "pistol": ["revolver", "gun"],
    "lead_pipe": ["pipe", "lead-pipe", "lead_pipe"],
    "dining_room": ["dining"],
}
# The plain form, and then the forms for "suspects X", "with X" or "in X", "shows X" and "has no X".
FINNISH = {
    "plum": "Pekka_Purppuravalo Purppuravaloa Purppuravalon Purppuravaloa",
    "white": "Valkopesu Aino_Valkopesua Valkopesun Valkopesua",
    "scarlet": "Punakulta Punakultaa Punakullan Punakultaa",
    "green": "Viherlevä Viherlevää Viherlevän Viherlevää",
    "mustard": "Keltanokka Keltanokkaa Keltanokan Keltanokkaa",
    "peacock": "Päiväperhonen Päiväperhosta Päiväperhosen Päiväperhosta",
    "rope": "köysi köydellä köyden köyttä",
    "dagger": "veitsi veitsellä tikarin veistä",
    "wrench": "jakoavain jakoavaimella jakoavaimen jakoavainta",
    "pistol": "pistooli pistoolilla pistoolin pistoolia",
    "candlestick": "kynttilänjalka kynttilänjalalla kynttilänjalan kynttilänjalkaa",
    "lead_pipe": "putki putkella putken putkea",
    "courtyard": "veranta verannalla verannan verantaa",
    "games_room": "pelihuone pelihuoneessa pelihuoneen pelihuonetta",
    "study": "työhuone työhuoneessa työhuoneen työhuonetta",
    "dining_room": "ruokasali ruokasalissa ruokasalin ruokasalia",
    "garage": "autotalli autotallissa autotallin autotallia",
    "living_room": "olohuone olohuoneessa olohuoneen olohuonetta",
    "kitchen": "keittiö keittiössä keittiön keittiötä",
    "bedroom": "makuuhuone makuuhuoneessa makuuhuoneen makuuhuonetta",
    "bathroom": "kylpyhuone kylpyhuoneessa kylpyhuoneen kylpyhuonetta",
}
FINNS = {"Matti": "Matil", "Pekka": "Pekal", "Satu": "Sadul", "Kim": "Kimil", "Ulla": "Ullal", "Aino": "Ainol"}
TABLES = [
    ["Ann", "Ben", "Cat", "Dev", "Eva", "Fay"],
    ["Scarlet", "Green", "White", "Plum", "Mustard", "Peacock"],
    ["Ann B.", "Ann C.", "Ann", "Mary-Jane", "O'Neil", "Rose"],
    ["a", "b", "c", "d", "e", "f"],
    ["Player 1", "Player 2", "Player 3", "Player 4", "Player 5", "Player 6"],
]


@dataclass
class Table:
    """Seat 0 takes the notes. An event is (verb, seat, cards, answers), where an answer is (seat, could, card seen)."""

    players: list
    hands: list
    envelope: list
    answers: str
    events: list = field(default_factory=list)


def play(rng, players, answers="first", kinds=MANSION, turns=8):
    envelope = [rng.choice(kind) for kind in kinds]
    pack = [card for kind in kinds for card in kind if card not in envelope]
    rng.shuffle(pack)
    hands = [pack[seat :: len(players)] for seat in range(len(players))]
    rng.shuffle(hands)
    table = Table(players, hands, envelope, answers)
    for _ in range(turns):
        seat, named, chance = rng.randrange(len(players)), [rng.choice(kind) for kind in kinds], rng.random()
        if chance < 0.1 and named != envelope:
            table.events.append(("accuses", seat, named, []))
        elif chance < 0.25:
            table.events.append(("has" if named[0] in hands[seat] else "lacks", seat, named[:1], []))
        else:
            table.events.append(("suggests", seat, named, _answers(rng, table, seat, named)))
    return table


def _answers(rng, table, asker, named):
    found = []
    for seat in ((asker + step) % len(table.players) for step in range(1, len(table.players))):
        held = [card for card in named if card in table.hands[seat]]
        found.append((seat, bool(held), rng.choice(held) if held and 0 in (seat, asker) else None))
        if held and table.answers == "first":
            break
    return rng.sample(found, rng.randint(0, len(found))) if table.answers == "partial" else found


def as_json(table):
    names, events = table.players, []
    for verb, seat, cards, answers in table.events:
        if verb == "suggests":
            body = {"by": names[seat], "cards": cards, "passed": [names[n] for n, could, _ in answers if not could]}
            body["refuted_by"] = [names[n] for n, could, _ in answers if could]
            events.append({"suggestion": body | {"shown": [card for _, could, card in answers if could]}})
        elif verb == "accuses":
            events.append({"wrong_accusation": {"by": names[seat], "cards": cards}})
        else:
            events.append({verb: {"player": names[seat], "card": cards[0]}})
    return {"players": names, "me": names[0], "hand": table.hands[0], "answers": table.answers, "events": events}


def _english(rng, table, verb, seat, cards, answers):
    pick = rng.choice

    def card(name):
        return pick([name.replace("_", " ").title(), name.replace("_", " "), *ENGLISH.get(name, [])])

    def who(seat):
        return pick([table.players[seat], table.players[seat].upper(), *["I"] * (seat == 0)])

    if verb == "has":
        return [f"{who(seat)} {pick(['has', 'holds', 'has the', 'has got'])} {card(cards[0])}"]
    if verb == "lacks":
        lacks = pick(["lacks", "doesn't have", "does not have the", "has no", "hasn\u2019t got"])
        return [f"{who(seat)} {lacks} {card(cards[0])}"]
    three = pick(["{}, {}, {}", "{} with the {} in the {}", "{2} / {0} / {1}", "{1}, {2} and {0}", "{} {} {}"])
    three = three.format(*map(card, cards))
    if verb == "accuses":
        forms = ["{} accuses {}; wrong", "{} accused {} (wrong)", "{} wrongly accuses {}", "{} accuses {} and is out"]
        return [pick(forms).format(who(seat), three)]
    clauses = [f"{who(seat)} {pick(['suggests', 'asks', 'guesses', 'suggested:', 'asked for'])} {three}"]
    asker = pick([table.players[seat], *["me"] * (seat == 0)])
    for other, could, seen in answers:
        if seen:
            forms = ["{0} shows {1}", "{0} showed {2} the {1}", "{0} disproves with {1}", "{0} shows {1} to {2}"]
            clauses.append(pick([*forms, "{0} shows a card ({1})"]).format(who(other), card(seen), asker))
        elif could:
            forms = ["{0} shows", "{0} shows {1} a card", "{0} refutes it", "disproved by {0}", "{0} has one", "{0} ✓"]
            clauses.append(pick(forms).format(who(other), asker))
        elif table.answers == "partial" or rng.random() < 0.5:
            forms = ["passes", "can't", "cannot answer", "doesn't show", "has none", "shows nothing", "no", "✗"]
            clauses.append(f"{who(other)} {pick(forms)}")
    if table.answers != "partial" and not any(could for _, could, _ in answers):
        clauses.append(pick(["nobody shows", "no one can disprove", "no answer", "everybody passes", "nobody"]))
    return clauses


def _finnish(rng, table, verb, seat, cards, answers):
    pick, names = rng.choice, table.players

    def card(name, form=0):
        return FINNISH[name].split()[form].replace("_", " ")

    def owner(seat):
        return pick([FINNS[names[seat]] + ("lä" if names[seat] == "Kim" else "la"), *["minulla"] * (seat == 0)])

    def does(seat, third, first):
        return pick([f"{names[seat]} {third}", *[first, f"minä {first}"] * (seat == 0)])

    if verb in ("has", "lacks"):
        return [f"{owner(seat)} on {card(cards[0])}" if verb == "has" else f"{owner(seat)} ei ole {card(cards[0], 3)}"]
    three = pick([", ".join(map(card, cards)), " ".join(card(each, 1) for each in cards)])
    if verb == "accuses":
        return [f"{does(seat, 'syyttää', 'syytän')} {three}", "väärin"]
    clauses = [f"{does(seat, *pick([('ehdottaa', 'ehdotan'), ('epäili', 'epäilin'), ('kysyy', 'kysyn')]))} {three}"]
    for other, could, seen in answers:
        if could:
            asker = pick(["", FINNS[names[seat]] + "le", *["minulle"] * (seat == 0)])
            what = card(seen, 2) if seen else pick(["", "kortin"])
            clauses.append(f"{does(other, 'näyttää', 'näytän')} {asker} {what}")
        else:
            forms = [does(other, "passaa", "passaan"), does(other, "ei näytä", "en näytä"), f"{owner(other)} ei ole"]
            clauses.append(pick(forms))
    if table.answers != "partial" and not any(could for _, could, _ in answers):
        clauses.append(pick(["kukaan ei näytä", "ei kukaan", "kenelläkään ei ollut"]))
    return clauses


def as_log(rng, table):
    """In Finnish if the players are Finns."""
    finnish, pick = table.players[0] in FINNS, rng.choice
    keys = ["pelaajat:", "minä:", "käsi:", "vastaukset:"]
    if not finnish:
        keys = [pick(["players:", "Order ="]), pick(["me:", "I am"]), pick(["hand:", "My cards are"]), "answers:"]
    players = ", ".join(table.players[:-1]) + pick([", ", " & ", " ja " if finnish else ", and "]) + table.players[-1]
    values = [players, table.players[0], ", ".join(table.hands[0]), table.answers]
    lines = [
        pick(["", "Friday night, game 2", "# notes"]),
        *rng.sample(list(map(" ".join, zip(keys, values, strict=True))), 4),
    ]
    label = pick(["", "{}. ", "#{} ", "Vuoro {}: " if finnish else "Turn {}: ", "- ", "({}) "])
    between = pick(["; ", ", ", ". ", " - ", " -> ", "\n  ", "\t"])
    for number, event in enumerate(table.events, 1):
        lines.append(label.format(number) + between.join((_finnish if finnish else _english)(rng, table, *event)))
    return "\n".join(lines)


def as_spreadsheet(rng, table):
    """With a header row and no verbs. It has room for one answer that shows."""
    names, text = table.players, io.StringIO()
    rows = [["players", *names], ["me", names[0]], ["hand", *table.hands[0]], ["answers", table.answers], []]
    rows.append(["Turn", "Player", "Action", "Suspect", "Weapon", "Room", "Passed", "Shown by", "Card", "Result"])
    for number, (verb, seat, cards, answers) in enumerate(table.events, 1):
        passed = ", ".join(names[other] for other, could, _ in answers if not could)
        showed, seen = next(((names[other], seen) for other, could, seen in answers if could), ("", ""))
        action, result = "" if verb == "suggests" else verb, "wrong" * (verb == "accuses")
        rows.append([number, names[seat], action, *[*cards, "", ""][:3], passed, showed, seen, result])
    csv.writer(text, delimiter=rng.choice(",;\t"), lineterminator="\n").writerows(rows)
    return text.getvalue()


def meaning(case):
    """All that a case says, without where it says it."""
    case = read_case(case, Path()) if isinstance(case, str) else case

    def news(fact):
        return fact.kind != "lacks" or fact.holder != case.me

    facts = {
        frozenset(
            frozenset((each.kind, each.holder, frozenset(each.cards)) for each in facts if news(each))
            for facts in entry.options
        )
        for entry in case.entries
    }
    return case.cards, case.players, case.me, case.sizes, case.face_up, case.face_down, facts
