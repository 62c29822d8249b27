"""Replies are always stored, never overwritten, and reused only on request."""

import copy
import json
import shutil
from pathlib import Path

import pytest

from cluedo_agents import evaluate, make_agent
from cluedo_agents.language import LanguageAgent, Reply
from cluedo_agents.language.model import Request
from cluedo_agents.language.transcripts import digest, read_reply
from cluedo_agents.workspace import one_run
from cluedo_env import Game, Rules, StopRun
from stand_in_server import first_legal
from support import DATA


class Sampler:
    """Never says the same twice, and is down after `calls` replies."""

    __module__ = "test_replies"  # the stored samples are under this name, however pytest imports the file

    def __init__(self, word, calls=100):
        self.replies = (f"{word} {number}" for number in range(calls))

    def __call__(self, messages):
        return next(self.replies)


def ask(agent, questions="abc"):
    requests = [Request([{"role": "user", "content": each}], 7, str, "") for each in questions]
    return [exchange.meaning for exchange in agent.model.ask_all(requests)]


def files():
    return {path: path.read_bytes() for path in Path("cluedo-transcripts").glob("*/*.json")}


@pytest.mark.parametrize("name", [{}, {"model": "mine"}])
def test_a_fresh_start_asks_anew_says_so_once_and_loses_nothing(capsys, name):
    assert ask(LanguageAgent(Sampler("old"), **name)) == ["old 0", "old 1", "old 2"]
    first = files()
    assert (len(first), capsys.readouterr().err) == (3, "")
    assert ask(LanguageAgent(Sampler("new"), **name)) == ["new 0", "new 1", "new 2"]
    assert capsys.readouterr().err.count("--resume") == 1
    assert len(files()) == 6
    assert first.items() < files().items()
    assert ask(LanguageAgent(Sampler("unused"), resume=True, **name)) == ["new 0", "new 1", "new 2"]


def test_a_live_agent_and_a_server_at_temperature_0_are_asked_anew_too(server):
    agent = make_agent(f"{server.name},temperature=0")
    for word in ("old", "new"):
        server.reply = lambda _, word=word: word
        assert ask(agent, "a") == [word]


def test_resuming_a_stopped_fresh_start_uses_no_reply_from_before_it():
    ask(LanguageAgent(Sampler("old")))
    with pytest.raises(StopRun, match="--resume"):
        ask(LanguageAgent(Sampler("new", calls=1)))
    assert ask(LanguageAgent(Sampler("later"), resume=True)) == ["new 0", "later 0", "later 1"]
    (mark,) = Path().glob("*/*/*.anew")
    mark.unlink()  # as the note advises one who did not mean to begin anew
    assert ask(LanguageAgent(Sampler("unused"), resume=True)) == ["old 0", "old 1", "old 2"]


def test_other_work_in_between_costs_no_reply():
    ask(LanguageAgent(Sampler("quiz")))
    ask(LanguageAgent(Sampler("game")), "xyz")
    assert ask(LanguageAgent(Sampler("unused"), resume=True), "az") == ["quiz 0", "game 2"]


def test_the_agents_of_one_command_are_one_run_and_follow_its_flag(capsys):
    with one_run(resume=False):
        first = [ask(LanguageAgent(Sampler(word)), "a") for word in ("one", "two")]
    assert (first, capsys.readouterr().err) == ([["one 0"], ["two 0"]], "")
    with one_run(resume=True):
        assert ask(LanguageAgent(Sampler("unused")), "aa") == ["one 0", "two 0"]


@pytest.mark.parametrize("version", [1, 2])
def test_the_sample_transcripts_open(version):
    assert read_reply(DATA / f"language-{version}" / "transcript.json").completion_tokens > 0


@pytest.mark.parametrize("sample", ["replies-by-digest", "replies-by-run"])
def test_a_stored_folder_is_resumed(sample):
    shutil.copytree(DATA / sample, "cluedo-transcripts")
    before = files()
    assert ask(LanguageAgent(Sampler("unused"), model="sample", resume=True), "ab") == ["stored 0", "stored 1"]
    assert files() == before


@pytest.mark.parametrize(("text", "tokens", "expected"), [("old", 1, "old"), ("", 0, "new")])
def test_a_reply_of_format_1_is_resumed_unless_it_was_an_outage(server, text, tokens, expected):
    agent, messages = make_agent(f"{server.name},resume=true"), [{"role": "user", "content": "a"}]
    reply = {"text": text, "cut_off": False, "prompt_tokens": 100, "completion_tokens": tokens, "seconds": 1}
    (folder := agent.model.transcripts.folder).mkdir(parents=True)
    (folder / f"{digest(messages)[:32]}.json").write_text(json.dumps({"format": 1, "reply": reply}))
    server.reply = lambda _: "new"
    assert ask(agent, "a") == [expected]


class WithNotes(LanguageAgent):
    def __init__(self):
        super().__init__(self.complete)
        self.prompts = []

    def complete(self, messages):
        self.prompts.append(messages)
        return Reply(first_legal(messages), completion_tokens=2)


def test_a_copy_has_its_own_notes_and_counts_but_shares_a_function():
    game = Game(Rules(board="none"), 0)
    agent = WithNotes()
    agent.act(game.view(game.to_move))
    twin = copy.deepcopy(agent)
    twin.act(game.view(game.to_move))
    assert (len(agent.prompts), len(twin.prompts)) == (1, 2)
    assert agent.take_counts()["completion_tokens"] == twin.take_counts()["completion_tokens"] == 2
    shared = LanguageAgent(Sampler("shared"))  # a generator cannot be copied
    assert ask(copy.deepcopy(shared), "a") + ask(shared, "b") == ["shared 0", "shared 1"]


class OneHandOnly(LanguageAgent):
    def __init__(self):
        super().__init__(first_legal)
        self.hands = set()

    def act_batch(self, views, context=None):
        self.hands |= {tuple(view.hand) for view in views}
        assert len(self.hands) == 1, "one instance saw several hands of a deal"
        return super().act_batch(views, context)


@pytest.mark.parametrize("isolate", [False, None])
def test_a_subclass_is_not_promised_to_be_stateless(isolate):
    result = evaluate(OneHandOnly(), "logician", Rules.preset("speed-clue"), deals=1, isolate=isolate)
    assert result["forfeits"]["agent"] == 0
    assert result["counts"]["agent"]["replies"] == len(files()) > 0
