"""A recurrent network of one's own in the arena. From this folder: cluedo evaluate recurrent_agent:Recurrent

Its weights are random unless you give a file of your own, as in recurrent_agent:Recurrent:weights=gru.safetensors.
"""

from functools import cache

import torch
from safetensors.torch import load_file
from torch import nn

from cluedo_agents import evaluate
from cluedo_env import ArrayAgent, Context

WIDTH = 64


@cache  # every seat has an agent of its own, and those in one process can share the weights
def network(inputs, actions, weights):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layers = nn.ModuleDict({"cell": nn.GRUCell(inputs, WIDTH), "head": nn.Linear(WIDTH, actions)})
    if weights:
        layers.load_state_dict(load_file(weights))
    return layers


class Recurrent(ArrayAgent):
    actions = "compact"
    # It sees its hand and the latest events. Whatever is older, it has to remember.
    beliefs, tallies, events = False, False, 24

    def __init__(self, weights=None):
        self.weights = weights
        self.states = {}  # by game and seat

    @torch.inference_mode()
    def act_arrays(self, observations, masks, luck, context: Context):
        layers = network(observations.shape[1], masks.shape[1], self.weights)
        places = list(zip(context.games, context.seats, strict=True))
        before = [
            torch.zeros(WIDTH) if new else self.states[place] for place, new in zip(places, context.new, strict=True)
        ]
        after = layers["cell"](torch.from_numpy(observations), torch.stack(before))
        self.states.update(zip(places, after, strict=True))
        logits = layers["head"](after).masked_fill(~torch.from_numpy(masks), -torch.inf)
        sums = logits.softmax(dim=1).cumsum(dim=1).numpy()
        return (sums > luck[:, None] * sums[:, -1:]).argmax(axis=1)


if __name__ == "__main__":
    result = evaluate(Recurrent(), "random", deals=10)
    print(f"It won {result['wins']} of {result['games']} games, and forfeited {result['forfeits']['agent']}.")
