"""Agents that note their seat, each in another kind of place. Each fails if its notes hold another seat."""

import collections
import types
from typing import ClassVar

import numpy as np
import torch


class Noting:
    def act(self, view):
        assert self.note(view.seat) == {view.seat}, "another seat's notes"
        return view.legal_actions()[-1]


class InAnArray(Noting):
    def __init__(self):
        self.seats = np.zeros(6, bool)

    def note(self, seat):
        self.seats[seat] = True
        return set(np.flatnonzero(self.seats))


class InADictWithKeys(Noting):
    def __init__(self):
        self.seats = dict.fromkeys(range(6), False)

    def note(self, seat):
        self.seats[seat] = True
        return {each for each, met in self.seats.items() if met}


class InAFullSet(Noting):
    def __init__(self):
        self.unmet = set(range(6))

    def note(self, seat):
        self.unmet.discard(seat)
        return set(range(6)) - self.unmet


class NoneAtFirst(Noting):
    seats = None

    def note(self, seat):
        self.seats = (self.seats or set()) | {seat}
        return self.seats


class InAString:
    __slots__ = ("seats",)
    act = Noting.act

    def __init__(self):
        self.seats = ""

    def note(self, seat):
        self.seats += str(seat)
        return set(map(int, self.seats))


class DeepInside(Noting):
    def __init__(self):
        self.box = ([types.SimpleNamespace(more={"key": [collections.deque(maxlen=9)]})],)

    def note(self, seat):
        seats = self.box[0][0].more["key"][0]
        seats.append(seat)
        return set(seats)


class InItsClass(Noting):
    seats: ClassVar = bytearray(6)

    def note(self, seat):
        self.seats[seat] = 1
        return {each for each, met in enumerate(self.seats) if met}


class InAClosure(Noting):
    def __init__(self):
        seats = set()
        self.note = lambda seat: seats.add(seat) or seats


def make_noter():
    seats = set()
    return lambda seat: seats.add(seat) or seats


class InAFunctionsClosure(Noting):
    def __init__(self):
        self.note = make_noter()


class Sheet:
    def __init__(self):
        self.seats = set()
        self.mark = lambda seat: self.seats.add(seat) or self.seats


class InAHelpersClosure(Noting):
    def __init__(self):
        self.sheet = Sheet()

    def note(self, seat):
        return self.sheet.mark(seat)


class BehindABoundMethod(Noting):
    def __init__(self):
        seats = set()
        self.add, self.read = seats.add, lambda: self.seats
        self.seats = seats

    def note(self, seat):
        self.add(seat)
        return self.read()


class InATorchModule(Noting):
    def __init__(self):
        self.network = torch.nn.Sequential(torch.nn.Linear(1, 1))

    def reset(self, seat, rng):
        self.network[0].seats = set()

    def note(self, seat):
        self.network[0].seats.add(seat)
        return self.network[0].seats


class InATorchBuffer(Noting, torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.state = self.layer(torch.zeros(1))  # `copy.deepcopy` refuses the result of a computation
        self.register_buffer("seats", torch.zeros(6))

    def note(self, seat):
        self.seats[seat] = 1
        return set(self.seats.nonzero().flatten().tolist())


SHAPES = Noting.__subclasses__() + [InAString]  # noqa: RUF005
