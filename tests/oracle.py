"""A slow count of the deals that fit a seat's history. It shares no code with the engine's."""

from collections import Counter
from functools import cache
from itertools import combinations, product, takewhile


def constraints(view):
    """From the events alone: tests on each holder's cards."""
    players, tests = view.rules.players, [(view.seat, lambda hand: hand == set(view.hand))]
    rooms = dict.fromkeys(view.characters)
    history = view.history()
    for index, (seat, _, text, result) in enumerate(history):
        verb, *words = text.split()
        pawn = view.characters[seat] if view.characters else None
        if verb == "move":
            rooms[pawn] = words[0]
        elif verb == "send":
            rooms[words[0]] = words[1]
        elif verb == "suggest":
            named = set(words)
            if pawn:
                named.add(rooms[pawn])
            if pawn and view.rules.summon:
                rooms[words[0]] = rooms[pawn]
            able = [
                event.seat for event in takewhile(lambda event: event.text.startswith("show"), history[index + 1 :])
            ]
            about_to_show = view.to_move if view.phase == "show" and index + len(able) == len(history) - 1 else None
            for other in ((seat + step) % players for step in range(1, players)):
                can = other in able or other == about_to_show
                tests.append((other, lambda hand, named=named, can=can: bool(hand & named) == can))
                if other == about_to_show or (other == result and view.rules.answers == "first"):
                    break
        elif verb == "show" and words:
            tests.append((seat, lambda hand, card=words[0]: card in hand))
        elif verb == "peek" and result:
            tests.append(("face_down", lambda hand, card=result: card in hand))
        elif verb == "name":
            tests += [
                (each, lambda hand, card=words[0], has=each == result: (card in hand) == has) for each in range(players)
            ]
        elif verb == "accuse" and words:
            tests.append(("envelope", lambda hand, cards=frozenset(words), right=result: (hand == cards) == right))
    return tests


def count(cards, sizes, tests, face_up=(), kinds=None):
    """The number of deals, and how many have each (holder, card) and each envelope."""
    kinds = kinds or (cards[:6], cards[6:12], cards[12:])
    pack = [card for card in cards if card not in face_up]
    hands = {holder: combinations(pack, size) for holder, size in sizes.items()}
    hands["envelope"] = (each for each in product(*kinds) if set(each) <= set(pack))
    for holder in hands:
        own = [test for each, test in tests if each == holder]
        hands[holder] = [hand for hand in map(frozenset, hands[holder]) if all(test(hand) for test in own)]
    order = sorted(hands, key=lambda holder: len(hands[holder]))
    last = set(hands[order[-1]])

    def fitting(depth, left):
        return [left] * (left in last) if depth == len(order) - 1 else [h for h in hands[order[depth]] if h <= left]

    @cache
    def ways(depth, left):
        return 1 if depth == len(order) else sum(ways(depth + 1, left - hand) for hand in fitting(depth, left))

    counts, layer = Counter(), {frozenset(pack): 1}
    for depth, holder in enumerate(order):
        following = Counter()
        for left, before in layer.items():
            for hand in fitting(depth, left):
                if deals := before * ways(depth + 1, left - hand):
                    following[left - hand] += before
                    for key in [*((holder, card) for card in hand), *([hand] if holder == "envelope" else [])]:
                        counts[key] += deals
        layer = following
    return ways(0, frozenset(pack)), counts


def count_for(view):
    sizes = dict(enumerate(view.hand_sizes))
    sizes["face_down"] = len(view.rules.cards) - 3 - len(view.face_up) - sum(view.hand_sizes)
    return count(view.rules.cards, sizes, constraints(view), view.face_up, view.rules.card_set.kinds)
