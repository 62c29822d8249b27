import multiprocessing

import gymnasium
import numpy as np
import pytest

from cluedo_env import ArrayAgent, Game, Games, IllegalActionError, Rules


def random_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


@pytest.mark.parametrize("rules", [Rules(2), Rules(5, bonus_cards=True, max_turns=40)])
def test_a_seed_gives_the_same_game_alone_and_in_a_batch(rules):
    games, rng = Games(rules, 5, seed=[10, 11, 12, 13, 14]), np.random.default_rng(0)
    alone = {row: Game(rules, 10 + row) for row in range(5)}
    while alone:
        actions = random_actions(games.masks, rng)
        for row, game in alone.items():
            assert games.to_move[row] == game.to_move
            assert np.flatnonzero(games.masks[row]).tolist() == game.legal_actions()
            assert (games.observations[row] == game.view(game.to_move).observation()).all()
            game.apply(actions[row])
        games.step(actions)
        for row, game in alone.items():
            assert (games.done[row], games.truncated[row]) == (game.is_over, game.outcome == "truncated")
            assert games.rewards[row].tolist() == [seat == game.winner for seat in range(rules.players)]
        alone = {row: game for row, game in alone.items() if not game.is_over}


def trace(threads):
    games = Games(Rules(), 600, seed=0, actions="compact", threads=threads)
    rng = np.random.default_rng(0)
    wins = sum(games.step(random_actions(games.masks, rng)).sum() for _ in range(80))
    return wins, games.observations.tobytes()


def test_threads_change_nothing_and_survive_a_fork():
    expected = trace(1)
    assert expected[0] > 0
    assert trace(3) == expected
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(trace, (2,)).get(timeout=120) == expected


@pytest.mark.parametrize("actions", [[0, 1], [0, 99999], [0, -5], [0], [0.0, 0.0]])
def test_an_illegal_action_changes_no_game(actions):
    games = Games(count=2, seed=0)
    with pytest.raises(IllegalActionError):
        games.step(actions)
    assert games.game(0).history() == []


def test_an_array_agent_gets_uniform_luck():
    drawn = []

    class Listener(ArrayAgent):
        def act_arrays(self, observations, masks, luck):
            drawn.extend(luck)
            return masks.argmax(axis=1)

    gymnasium.make_vec("Cluedo-v1", 2000, opponents=Listener()).reset(seed=0)
    quartiles = np.quantile(drawn, [0, 0.25, 0.5, 0.75, 1])
    assert quartiles == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.03)
    assert 0 <= quartiles[0] < quartiles[-1] < 1


def test_hidden_labels_give_the_deal_from_the_acting_seat_on():
    games, rng = Games(Rules.preset("speed-clue"), 8, seed=0, players=[3, 4]), np.random.default_rng(0)
    cards, ends = np.array(games.rules.cards), 0
    for _ in range(40):
        for row, planes in enumerate(games.hidden().reshape(8, 14, -1) == 1):
            deal, players = games.game(row).deal, games.players[row]
            hands = [deal.hands[(games.to_move[row] + offset) % players] for offset in range(players)]
            expected = [*hands, *[[]] * (6 - players), deal.face_down, deal.envelope]
            assert [set(cards[plane]) for plane in planes[:8]] == [set(each) for each in expected]
        before, seats = games.hidden(), games.to_move
        games.step(random_actions(games.masks, rng))
        # The holders, which are the first eight planes, are the same at the end as before the last step.
        last = games.final_hidden[np.arange(games.done.sum()), seats[games.done]]
        assert np.array_equal(last[:, : 8 * len(cards)], before[games.done, : 8 * len(cards)])
        ends += len(last)
    assert ends
