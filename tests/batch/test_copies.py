from types import SimpleNamespace

import pytest
import torch

from cluedo_env import CluedoError, Games, Rules

SEATS_IN_MEMORY = []


class Noting:
    def act(self, view):
        self.memory().add(view.seat)
        SEATS_IN_MEMORY.append(len(self.memory()))
        return view.legal_actions()[-1]


class InADict(Noting):
    def __init__(self):
        self.notes = {"seats": set()}

    def memory(self):
        return self.notes["seats"]


class InAHelperOfTheClass(Noting):
    sheet = SimpleNamespace(seats=set())

    def memory(self):
        return self.sheet.seats


def play(agent):
    games = Games(Rules(board="speed-clue"), 4, 0, opponents=agent)
    for _ in range(6):
        games.step(games.masks.argmax(1))


@pytest.mark.parametrize("kind", [InADict, InAHelperOfTheClass])
def test_notes_deep_inside_an_agent_without_a_reset_stay_with_their_seat(kind):
    SEATS_IN_MEMORY.clear()
    play(kind())
    assert set(SEATS_IN_MEMORY) == {1}


def test_copies_share_a_model_so_that_they_play_its_newest_weights():
    models = []

    class Trained(InADict):
        def act(self, view):
            models.append((id(self), self.model))
            return super().act(view)

    agent = Trained()
    agent.model = torch.nn.Linear(1, 1)
    play(agent)
    assert len({instance for instance, _ in models}) > 1
    assert all(model is agent.model for _, model in models)


def test_an_agent_that_cannot_be_copied_is_refused_with_advice():
    agent = InADict()
    agent.lines = (line for line in "")
    with pytest.raises(CluedoError, match="stateless = True"):
        play(agent)
