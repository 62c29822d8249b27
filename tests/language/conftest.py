import pytest

from stand_in_server import StandInServer


@pytest.fixture(autouse=True)
def _replies_in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr("cluedo_agents.language.endpoint._FIRST_PAUSE", 0.001)
    with StandInServer() as running:
        yield running


@pytest.fixture
def other_server():
    with StandInServer() as running:
        yield running
