import pytest
import torch

from cluedo_agents.networks.design import Design
from cluedo_agents.networks.symmetric import Symmetric
from cluedo_agents.players.network import NetworkAgent
from cluedo_env import CluedoError, Deal, Game, Rules


@pytest.mark.parametrize("actions", ["full", "compact-accuse"])
@pytest.mark.parametrize("players", [2, 3])
def test_renaming_cards_renames_the_play(players, actions):
    rules = Rules.preset("small", players=players)
    torch.manual_seed(0)
    network = Symmetric((design := Design(context=8, actions=actions, rules=rules)).spec)
    for weight in network.parameters():
        weight.detach().normal_(std=0.3)
    agent = NetworkAgent(network, design, greedy=False)
    names = {card: kind[place - 1] for kind in rules.card_set.kinds for place, card in enumerate(kind)}

    def renamed(words):
        return [names.get(word, word) for word in words]

    for seed in range(6):
        game = Game(rules, seed, first=0)
        deal = Deal(renamed(game.deal.envelope), [*map(renamed, game.deal.hands)], renamed(game.deal.face_up))
        twin = Game(rules, deal=deal, first=0)
        while not game.is_over:
            own, other = (agent.action_probabilities(each.view(each.to_move)) for each in (game, twin))
            twins = {action: twin.view(0).action(" ".join(renamed(game.describe(action).split()))) for action in own}
            assert {twins[action]: chance for action, chance in own.items()} == pytest.approx(other, abs=1e-4)
            action = list(own)[(seed + 5 * game.turn + 1) % len(own) * (game.turn < 3)]
            game.apply(action)
            twin.apply(twins[action])
    assert len(set(agent.action_probabilities(Game(rules, 0, first=0).view(0)).values())) > 2


def test_a_board_is_refused():
    with pytest.raises(CluedoError, match="no board"):
        Symmetric(Design().spec)
