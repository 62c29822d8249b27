"""A player of our protocol, which logs what it is told: python bot.py LOG [FAULT]

Only the first to start has the fault. Each starts a child and a daemon, neither of which may be left behind.
"""

import json
import os
import sys
import time

log, fault = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 and not os.path.exists(sys.argv[1]) else ""  # noqa: PTH110
descendants = []
for leaves_group in (False, True):
    if not (child := os.fork()):
        if leaves_group:
            os.setsid()
        time.sleep(600)
        os._exit(0)
    descendants.append(child)

for line in sys.stdin:
    message = json.loads(line) | {"pids": [os.getpid(), *descendants], "arguments": sys.argv[2:]}
    with open(log, "a") as file:  # noqa: PTH123
        file.write(json.dumps(message) + "\n")
    reply = json.dumps({"action": message["legal"][-1]} if message["type"] == "act" else {})
    if message["type"] == "act":
        if fault == "crash":
            sys.exit(3)
        if fault == "hang":
            time.sleep(600)
        if fault == "abort":
            os.kill(os.getpid(), 9)
        while fault == "flood":
            print("x" * 4096, end="")
        reply = {"chatter": "\x1b[2J hello", "illegal": '{"action": "roll"}', "number": '{"action": 3}'}.get(
            fault, reply
        )
    print(reply, flush=True)
