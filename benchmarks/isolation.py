"""What keeping seats apart costs a user's array agent: python benchmarks/isolation.py [--baseline CHECKOUT]

It evaluates a live agent on 2,000 deals against logicians, twice in one program, with the default isolation and
without any. That peer is `isolate=False`, here or in a checkout of another commit. Only the first evaluation waits for
the process that the seats' processes are forked from. Seconds by the clock need an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
AGENTS = {
    "no network": "def logits(observations): return 0.0",
    "a small MLP": """
import torch
torch.manual_seed(0)
size, actions = Game().view(0).observation().size, Game().view(0).action_mask("compact").size
layers = [torch.nn.Linear(size, 256), torch.nn.Tanh(), torch.nn.Linear(256, 256), torch.nn.Tanh()]
network = torch.nn.Sequential(*layers, torch.nn.Linear(256, actions)).requires_grad_(False)
def logits(observations): return network(torch.as_tensor(observations)).numpy()
""",
}
PROGRAM = """
import json, time, psutil
def now():
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return time.perf_counter(), sum(sum(each.cpu_times()[:4]) for each in family)
start = now()
import numpy as np
from cluedo_agents import evaluate
from cluedo_env import ArrayAgent, Game
{network}
class Agent(ArrayAgent):
    actions = "compact"
    def act_arrays(self, observations, masks, luck):
        sums = (masks * np.exp(logits(observations))).cumsum(axis=1)
        return (sums > luck[:, None] * sums[:, -1:]).argmax(axis=1)
evaluate(Agent(), "logician", deals=1, isolate=False)  # loads the engine
marks = [now()]
for _ in range(2):
    assert not evaluate(Agent(), "logician", deals=2000, {keywords})["forfeits"]["agent"]
    marks.append(now())
print(json.dumps([np.subtract(marks[1], start).tolist(), *np.diff(marks, axis=0).tolist()]))
"""


def seconds(checkout: Path, network: str, keywords: str) -> list[list[float]]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / "agents")])}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", PROGRAM.format(network=network, keywords=keywords)]
        return json.loads(subprocess.check_output(command, cwd=folder, env=environment))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--baseline", type=Path, default=ROOT)
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()
for name, network in AGENTS.items():
    sides = (options.baseline.resolve(), network, "isolate=False"), (ROOT, network, "")
    peer, ours = np.median([[seconds(*side) for side in sides] for _ in range(options.repeats)], axis=0)
    for span, old, new in zip(("a program with one", "the first", "a later"), peer, ours, strict=True):
        clock, processor = (f"{new[kind]:.2f} / {old[kind]:.2f} s = {new[kind] / old[kind]:.2f}" for kind in range(2))
        print(f"{name}, {span} evaluation: by the clock {clock}; processor time {processor}")
