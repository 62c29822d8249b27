"""An OpenAI-compatible server on loopback that misbehaves on request.

As in the `openai` client's README, 408, 409, 429 and 5xx are passing faults, to be retried after `retry-after-ms` or
`Retry-After` if there is one.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def first_legal(messages):
    """A legal reply to any prompt for a move, with the first card of each kind."""
    prompt = messages[0]["content"]
    action = prompt.rpartition("Your legal actions: ")[2].split(";")[0]
    for kind, title in [("SUSPECT", "Suspects"), ("WEAPON", "Weapons"), ("ROOM", "Rooms"), ("CARD", "Rooms")]:
        action = action.replace(kind, re.search(rf"^{title}: (\w+)", prompt, re.MULTILINE)[1])
    return f"Let me think.\nACTION: {action}"


def completion(text, finish_reason="stop", tokens=(100, 7), **message):
    message = {"role": "assistant", "content": text, **message}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)},
    }


def status(code, message="it went wrong", **headers):
    headers = {"retry-after-ms": "1"} | headers
    return lambda handler: handler.send(code, {"error": {"message": message, "type": "error", "code": None}}, headers)


def sends(body):
    return lambda handler: handler.send(200, body)


def drop(handler):
    handler.close_connection = True


def drop_halfway(handler):
    handler.send(200, completion("ACTION: roll"), shorten=20)


def trickle(handler):
    """As gateways do to keep a connection open."""
    handler.send_response(200)
    handler.end_headers()
    while not handler.server.released.wait(0.02):
        handler.wfile.write(b" ")


def hang(handler):
    handler.server.released.wait(60)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        with server.changed:
            server.requests.append(body | {"path": self.path, "key": self.headers["authorization"]})
            server.headers.append(dict(self.headers))
            fault = server.faults.pop(0) if server.faults else server.lasting_fault
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            server.changed.notify_all()
            if not server.changed.wait_for(lambda: server.most_in_flight >= server.gathers, 20):
                server.gathers = 0
        server.released.wait(server.delay)
        with server.changed:
            server.in_flight -= 1
        if fault:
            return fault(self)
        server.answered.append(json.dumps(body["messages"]))
        self.send(200, completion(server.reply(body["messages"])))

    def send(self, code, body, headers=None, shorten=0):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(code)
        for name, value in {"content-type": "application/json", "content-length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[: len(data) - shorten])

    def log_message(self, *arguments):
        pass


class StandInServer(ThreadingHTTPServer):
    """Each request takes the next of `faults`, where None is no fault, and then `lasting_fault`.

    It holds back its first replies until `gathers` requests are in flight, and each one for `delay` seconds.
    """

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}/v1"
        self.name = f"llm:model=org/stand-in:1b,url={self.url}"
        self.reply, self.faults, self.lasting_fault = first_legal, [], None
        self.requests, self.answered, self.headers = [], [], []
        self.gathers = self.delay = self.in_flight = self.most_in_flight = 0
        self.changed, self.released = threading.Condition(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def wait_for_requests(self, count):
        with self.changed:
            assert self.changed.wait_for(lambda: len(self.requests) >= count, 600)

    def handle_error(self, request, address):
        """A client that has timed out or been killed is no error here."""

    def __exit__(self, *error):
        self.released.set()
        self.shutdown()
        self.server_close()
