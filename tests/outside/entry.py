"""An entry of the Speed Clue contest, which exits at any message that the contest's referee would not send then.

python entry.py NAME PORT [FAULT]. It appends what it hears to entry.log.
"""

import itertools
import random
import re
import socket
import sys
import time

KINDS = [each.split() for each in ("Gr Mu Pe Pl Sc Wh", "Ca Kn Pi Re Ro Wr", "Ba Bi Co Di Ha Ki Li Lo St")]
SIZES = {3: [6, 6, 6], 4: [5, 5, 4, 4], 5: [4, 4, 4, 3, 3], 6: [3] * 6}
THREE = "(" + " ".join(f"(?:{'|'.join(kind)})" for kind in KINDS) + ")"
name, port, fault = sys.argv[1], int(sys.argv[2]), "".join(sys.argv[3:])
if fault == "absent":
    sys.exit(4)
referee = socket.create_connection(("localhost", port))
referee.send(f"{name} alive".encode())


def hear():
    message = referee.recv(512).decode("ascii")
    with open("entry.log", "a") as log:  # noqa: PTH123
        log.write(f"{message}\n")
    return message


def say(reply):
    """Returns the next message. The case of a reply is free, and it may end in NULs."""
    referee.send(reply.upper().encode() + (b"\n" if fault == "newline" else b"\0"))
    return hear()


def play(message):
    """One game, from its `reset`. Returns the message that follows it."""
    players, me, *hand = re.fullmatch(r"reset [3-6] \d( [A-Z][a-z])+", message).string.split()[1:]
    players, me, known, out, asked = int(players), int(me), set(hand), set(), set()
    assert len(hand) == SIZES[players][me]
    message, rng = say("ok"), random.Random(message)
    for active in (each for each in itertools.cycle(range(players)) if each not in out):
        if message == "done" or message.startswith("reset"):
            return message
        mine = shown = None
        if active == me:
            assert message == "suggest"
            time.sleep(600 * (fault == "hang"))
            options = itertools.product(
                *([card for card in kind if card not in known or card in hand] for kind in KINDS)
            )
            mine = max(sorted(set(options) - asked), key=lambda cards: len(set(cards) - known) + rng.random())
            asked.add(mine)
            message = say("suggest " + " ".join(mine[::-1] if fault == "order" else mine))
        elif found := re.fullmatch(f"disprove {active} {THREE}", message):
            held = [card for card in found[1].split() if card in hand]
            assert len(held) > 1
            message = say(f"show {(shown := held[-1])}")
        cards, answerer, card = re.fullmatch(rf"suggestion {active} {THREE} ([-\d])(?: (\w\w))?", message).groups()
        cards, last = cards.split(), active if answerer == "-" else int(answerer)
        held = set(cards) & set(hand)
        assert mine in (None, tuple(cards))
        assert bool(card) == (answerer != "-" and me in (active, last))
        assert card in (None, *cards)
        if answerer == str(me):
            assert card == (shown if len(held) > 1 else held.pop())
        elif me != active and (answerer == "-" or (me - active) % players < (last - active) % players):
            assert not held
        known.add(card)
        message = say("ok")
        if active == me:
            assert message == "accuse"
            is_sure = answerer == "-" and not held
            message = say("accuse " + " ".join(cards) if is_sure or fault == "rash" else "-")
        if verdict := re.fullmatch(f"accusation {active} {THREE} ([-+])", message):
            out.add(active)
            message = say("ok")
            assert verdict[2] == "-" or message == "done" or message.startswith("reset")
            if len(out) == players:
                return message


heard = hear()
while heard != "done":
    heard = play(heard)
referee.send(b"dead")
