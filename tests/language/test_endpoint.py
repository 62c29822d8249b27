"""The client, the stored replies and the limits, against a server that misbehaves."""

import json
import pickle
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluedo_agents import make_agent
from cluedo_agents.language import LanguageAgent, UnreadableReplyError
from cluedo_agents.language.transcripts import read_reply
from cluedo_agents.registry import is_built_in
from cluedo_env import CluedoError, Game, Rules, StopRun
from stand_in_server import StandInServer, completion, drop, drop_halfway, first_legal, hang, sends, status, trickle

KEY = "sk-test-0123456789abcdef"
UNPARSED = "cannot parse its model's output"


def openings(count):
    """Views with different hands, in each of which the first legal action is `accuse`."""
    games = [Game(Rules(board="none"), seed) for seed in range(count)]
    return [game.view(game.to_move) for game in games]


@pytest.fixture
def view():
    return openings(1)[0]


def stored():
    return sorted(Path("cluedo-transcripts").glob("*/*.json"))


def test_a_plain_request_with_no_key(server, view):
    agent = make_agent(server.name)
    assert view.describe(agent.act(view)) == "accuse"
    (request,) = server.requests
    assert request.keys() - {"path", "key"} == {"model", "messages"}
    assert (request["model"], request["path"]) == ("org/stand-in:1b", "/v1/chat/completions")
    transcript = json.loads(stored()[0].read_text())
    assert transcript["messages"] == request["messages"]
    assert transcript["reply"]["text"].endswith("ACTION: accuse")
    counts = agent.take_counts()
    assert counts.pop("seconds") == transcript["reply"]["seconds"]
    assert counts == {"decisions": 1, "replies": 1, "unreadable": 0, "prompt_tokens": 100, "completion_tokens": 7}
    assert agent.take_counts() == {}


def test_settings_reach_the_server_and_the_version_is_a_name(server, view):
    agent = make_agent(f"LLM:model=3.10,url={server.url}/chat/completions/,temperature=0,max_tokens=9,concurrency=2")
    agent.act(view)
    assert [server.requests[0][key] for key in ("model", "temperature", "max_tokens")] == ["3.10", 0, 9]
    assert agent.version == f"llm-v1:model=3.10,url={server.url},temperature=0.0,max_tokens=9"
    assert make_agent(agent.version).version == agent.version
    assert not is_built_in(agent.version)


@pytest.mark.parametrize(
    "fault",
    [status(429), status(408), status(503), drop, drop_halfway, sends("<html>busy</html>"), sends({"choices": []})],
)
def test_a_passing_fault_is_retried_and_not_held_against_the_model(server, view, fault):
    server.faults = [fault]
    agent = make_agent(server.name)
    assert view.describe(agent.act(view)) == "accuse"
    assert len(server.requests) == 2
    assert agent.take_counts()["unreadable"] == 0


def test_a_hang_is_timed_out_and_retried(server, view):
    server.faults = [hang]
    assert view.describe(make_agent(f"{server.name},timeout=0.5,retries=20").act(view)) == "accuse"
    assert len(server.requests) >= 2


@pytest.mark.parametrize(
    ("fault", "requests", "words"),
    [
        (status(429), 2, "429.*lower concurrency"),
        (status(500), 2, "500.*wait"),
        (status(500, "The model produced output that does not match the expected peg-native format"), 2, UNPARSED),
        (status(500, "Failed to parse input at pos 13: <think>"), 2, UNPARSED),
        (status(401), 1, "401.*no key was sent.*key_env=OPENAI_API_KEY"),
        (status(404, "no such model"), 1, "no such model"),
        (status(400, "context length exceeded"), 1, "context length exceeded"),
        (drop, 2, "drops the connection"),
        (sends({"error": {"message": "overloaded"}}), 2, "no chat completion.*overloaded"),
        *(
            (sends(completion("ACTION: accuse", ending)), 2, ending)
            for ending in ("error", "abort", "insufficient_system_resource", "network_error", "model_length")
        ),
        (sends(completion("", tokens=(100, 0))), 2, "no text and no tokens"),
        (sends(completion(None) | {"usage": None}), 2, "no text and no tokens"),
        (sends(completion("Let me", "length")), 2, "full context"),
        (sends(completion("ACTION: accuse", tokens=(128, 7)) | {"system_fingerprint": "fp_ollama"}), 2, "only 128"),
    ],
)
def test_a_lasting_fault_stops_the_run_and_stores_nothing(server, view, fault, requests, words):
    server.lasting_fault = fault
    with pytest.raises(StopRun, match=words):
        make_agent(f"{server.name},retries=1").act(view)
    assert (len(server.requests), stored()) == (requests, [])


def test_a_cut_before_the_users_own_limit_is_the_servers(server, view):
    server.lasting_fault = sends(completion("Let me", "length"))
    with pytest.raises(StopRun, match="after 7 tokens, at a full context"):
        make_agent(f"{server.name},retries=0,max_tokens=500").act(view)


@pytest.mark.parametrize("fingerprint", ["fp_ollama", None])
def test_a_prompt_that_is_cut_without_a_word_stops_the_run(server, fingerprint):
    game = Game(Rules(board="none"), 0)
    while game.turn < 40:
        game.apply(game.legal_actions()[-1])
    view, agent = game.view(game.to_move), make_agent(f"{server.name},retries=0")
    for context in (512, 4096):
        server.faults.append(sends(completion("accuse", tokens=(context, 1)) | {"system_fingerprint": fingerprint}))
    with pytest.raises(StopRun, match="read only 512 tokens"):
        agent.act(view)
    assert view.describe(agent.act(view)) == "accuse"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_the_authorities_in_ssl_cert_file_are_trusted(server, monkeypatch, view):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    names = "-subj /CN=stand-in -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), *names.split()], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    with StandInServer(tls) as secure:
        with pytest.raises(StopRun, match="CERTIFICATE_VERIFY_FAILED"):
            make_agent(f"{secure.name},retries=0").act(view)
        monkeypatch.setenv("SSL_CERT_FILE", str(Path("cert.pem").absolute()))
        assert view.describe(make_agent(f"{secure.name},retries=0").act(view)) == "accuse"


@pytest.mark.parametrize("fault", [hang, trickle])
def test_a_reply_that_never_ends_stops_the_run(server, view, fault):
    server.lasting_fault = fault
    with pytest.raises(StopRun, match=r"no reply in 0\.2 seconds"):
        make_agent(f"{server.name},retries=0,timeout=0.2").act(view)


@pytest.mark.parametrize(
    "first", [completion("Hmm."), completion(None), completion("\ud83d"), completion("ACTION: accuse", "length")]
)
def test_an_unreadable_reply_is_counted_and_asked_again(server, view, first):
    server.faults = [sends(first)]
    agent = make_agent(f"{server.name},max_tokens=7")
    assert view.describe(agent.act(view)) == "accuse"
    assert [message["role"] for message in server.requests[1]["messages"]] == ["user", "assistant", "user"]
    assert "Your legal actions" in server.requests[1]["messages"][2]["content"]
    assert agent.take_counts()["unreadable"] == 1


@pytest.mark.parametrize(
    "body",
    [
        completion("accuse", reasoning_content="ACTION: no"),
        completion("accuse", reasoning="ACTION: no"),
        completion([{"type": "thinking", "thinking": "ACTION: no"}, {"type": "text", "text": "accuse"}]),
    ],
)
def test_reasoning_is_stored_and_not_read(server, view, body):
    server.faults = [sends(body)]
    assert view.describe(make_agent(f"{server.name},tries=1").act(view)) == "accuse"
    assert read_reply(stored()[0]).reasoning == "ACTION: no"


def test_nonsense_forfeits_that_game_alone(server):
    views = openings(2)
    mute = f"Your hand: {', '.join(views[0].hand)}"
    server.reply = lambda messages: "Bananas." if mute in messages[0]["content"] else first_legal(messages)
    agent = make_agent(server.name)
    lost, played = agent.act_batch(views)
    assert isinstance(lost, UnreadableReplyError)
    assert views[1].describe(played) == "accuse"
    assert agent.take_counts()["unreadable"] == 3


def test_a_forced_move_costs_no_call(server):
    game = Game(seed=0)
    view = game.view(game.to_move)
    assert view.describe(make_agent(server.name).act(view)) == "roll"
    assert server.requests == []


def test_another_model_address_or_sampling_is_asked_anew(server, other_server, view):
    for name in (server.name, f"{server.name},seed=1", f"llm:model=b,url={server.url}", other_server.name):
        make_agent(f"{name},resume=true").act(view)
    assert (len(server.requests), len(other_server.requests)) == (3, 1)


def test_the_limit_on_concurrency_is_reached_and_holds_across_instances(server):
    server.gathers, server.delay, views = 3, 0.05, openings(12)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda some: make_agent(f"{server.name},concurrency=3").act_batch(some), [views[:6], views[6:]]))
    assert (server.most_in_flight, len(server.requests)) == (3, 12)


def test_the_cap_is_exact_and_a_higher_one_goes_on(server):
    views = openings(8)
    for _ in range(2):
        with pytest.raises(StopRun, match="max_calls=5 is reached"):
            make_agent(f"{server.name},max_calls=5,resume=true").act_batch(views)
        assert len(server.requests) == len(stored()) == 5
    make_agent(f"{server.name},max_calls=8,resume=true").act_batch(views)
    assert len(server.requests) == 8


def test_a_stop_at_the_cap_waits_for_the_calls_of_others(server):
    server.delay, views = 0.3, openings(2)
    with ThreadPoolExecutor() as pool:
        pool.submit(make_agent(server.name).act, views[0])
        server.wait_for_requests(1)
        with pytest.raises(StopRun, match="max_calls=1 is reached"):
            make_agent(f"{server.name},max_calls=1").act(views[1])
        assert len(stored()) == 1


def test_a_failed_call_uses_none_of_the_cap(server, view):
    server.faults = [status(500)]
    agent = make_agent(f"{server.name},max_calls=1,retries=0")
    with pytest.raises(StopRun, match="500"):
        agent.act(view)
    assert view.describe(agent.act(view)) == "accuse"


def test_trouble_with_the_folder_stops_the_run_before_a_call(server, view):
    Path("taken").write_text("")
    with pytest.raises(StopRun, match="taken"):
        make_agent(f"{server.name},transcripts=taken").act(view)
    assert server.requests == []
    make_agent(server.name).act(view)
    stored()[0].write_text('{"format": 1, "repl')
    with pytest.raises(StopRun, match="deleting it"):
        make_agent(f"{server.name},resume=true").act(view)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("variable", "setting"), [("OPENAI_API_KEY", ",key_env=OPENAI_API_KEY"), ("MY_KEY", ",key_env=MY_KEY")]
)
def test_the_key_is_sent_and_written_nowhere(server, monkeypatch, variable, setting):
    monkeypatch.setenv(variable, f"{KEY}\n")
    server.faults = [sends(completion(f"You sent {KEY}.")), None, status(401, f"Incorrect key: {KEY}")]
    agent, views = make_agent(server.name + setting), openings(2)
    agent.act(views[0])
    with pytest.raises(StopRun, match="Incorrect key") as stop:
        agent.act(views[1])
    assert agent.environment_variables == (variable,)
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}
    written = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert not any(KEY.encode() in each for each in [*written, str(stop.value).encode(), pickle.dumps(agent)])


@pytest.mark.parametrize(("setting", "sent"), [("", None), (",key_env=MY_KEY", f"Bearer {KEY}")])
def test_nothing_else_is_sent_from_the_environment(server, monkeypatch, view, setting, sent):
    monkeypatch.setenv("MY_KEY", KEY)
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: private\nX-Team: private\nUser-Agent: private")
    make_agent(server.name + setting).act(view)
    assert server.requests[0]["key"] == sent
    assert "private" not in str(server.headers)


@pytest.mark.parametrize(
    ("url", "is_vendor"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://host.example/api.openai.com", False),
    ],
)
def test_openais_key_is_meant_for_its_own_address_alone(url, is_vendor):
    agent = LanguageAgent(model="m", url=url)  # which calls nothing until it is asked to act
    assert agent.environment_variables == (("OPENAI_API_KEY",) if is_vendor else ())


def test_no_address_but_the_given_one_is_called(server, other_server, monkeypatch, view):
    for variable in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(variable, other_server.url)
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(CluedoError, match="no default"):
        make_agent("llm:model=m")
    server.faults = [status(307, location=f"{other_server.url}/chat/completions")]
    with pytest.raises(StopRun, match="307"):
        make_agent(server.name).act(view)
    make_agent(server.name).act(view)
    assert (len(server.requests), other_server.requests) == (2, [])


def test_a_proxy_is_used_if_it_is_given(server, other_server, view):
    make_agent(f"{server.name},proxy={other_server.url.removesuffix('/v1')}").act(view)
    assert [request["path"] for request in other_server.requests] == [f"{server.url}/chat/completions"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("llm", "no default"),
        ("llm:url={url}", "no default"),
        ("llm:{url}", "write them like"),
        ("llm:model=,url={url}", "model's name"),
        ("llm:model=m,url=", "http or https"),
        ("llm:model=m,url=127.0.0.1/v1", "http or https"),
        ("llm:model=m,url={url}?key={key}", "no password or query"),
        ("llm:model=m,url=http://me:{key}@127.0.0.1/v1", "no password or query"),
        ("llm:model=m,url={url},api_key={key}", "never a setting"),
        ("llm:model=m,url={url},key_env={key}", "not the key"),
        ("llm:model=m,url={url},concurency=2", "did you mean 'concurrency'"),
        ("llm:model=m,url={url},temperature=hot", "temperature must be"),
        ("llm:function=nowhere:f", "cannot import"),
        ("llm:function=stand_in_server:first_legal,url={url}", "drop one"),
        ("llm:function=stand_in_server:first_legal,max_calls=3", "model=NAME"),
    ],
)
def test_a_bad_name_is_refused_without_repeating_a_secret(server, name, words):
    with pytest.raises(CluedoError, match=words) as error:
        make_agent(name.format(url=server.url, key=KEY))
    assert KEY not in str(error.value)


@pytest.mark.parametrize("failure", [ConnectionError("down"), SystemExit(0), None])
def test_a_failing_function_stops_the_run(failure):
    def model(messages):
        if failure:
            raise failure

    with pytest.raises(StopRun):
        LanguageAgent(model, concurrency=2).act_batch(openings(3))
