"""What a network pays for being harder to read: python benchmarks/trade_off.py [AGENT [DEALS]]

The network chooses its rooms and its questions at other temperatures: a higher one says less of its cards. Each
setting plays the heuristics, and fills a table against the reading response, for DEALS. It prints rows of Markdown.
"""

import sys

import torch
from agents import SEED, cell

from cluedo_agents import evaluate, make_agent
from cluedo_agents.exploit.reading import reading_response
from cluedo_agents.players.network import NetworkAgent
from cluedo_env import Rules

TEMPERATURES = [(0.1, 0.1), (1, 1), (4, 10)]  # for rooms, and for questions
RULES = Rules()


class Tempered(NetworkAgent):
    """When to head for the centre, what to show and what to accuse stay as they were."""

    def __init__(self, plain: NetworkAgent, for_rooms: float, for_questions: float) -> None:
        super().__init__(plain.network, plain.design, "tempered", greedy=False)
        table, centre = plain.design.spec.encoding.action_table(RULES), len(RULES.card_set.rooms)
        rooms = torch.tensor([action.kind == "go" and action.place != centre for action in table])
        questions = torch.tensor([action.kind == "suggest" for action in table])
        self.groups = (rooms, for_rooms), (questions, for_questions)

    def forward(self, observations, masks, envelopes=None):
        outputs = super().forward(observations, masks, envelopes)
        log_probs = outputs.logits.clamp(min=-1e9)
        for actions, temperature in self.groups:
            group = log_probs[:, actions]
            log_probs[:, actions] = (group / temperature).log_softmax(1) + group.logsumexp(1, keepdim=True)
        return outputs._replace(logits=log_probs)


def main(name: str = "sleuth", deals: str = "150") -> None:
    plain = make_agent(name)
    for temperatures in TEMPERATURES:
        agent = Tempered(plain, *temperatures)
        results = [evaluate(agent, against, RULES, 1000, SEED) for against in ("gambler-v1", "logician")]
        results.append(evaluate(reading_response(agent, plain), agent, RULES, int(deals), SEED))
        print("|", " | ".join([*map(str, temperatures), *map(cell, results)]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
