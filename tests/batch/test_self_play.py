"""What `Games` gives a learner."""

import numpy as np
import pytest

from cluedo_env import CluedoError, Games, Rules
from support import Raiser


def random_actions(games, rng):
    return (games.masks * (1 + rng.random(games.masks.shape))).argmax(axis=1)


def entropy(view):
    odds = view.probabilities()["envelope"]
    return -(odds[odds > 0] * np.log(odds[odds > 0])).sum()


def test_forced_moves_are_skipped_on_request():
    for skip in (False, True):
        games, rng, least = Games(count=20, seed=0, actions="compact", skip_forced=skip), np.random.default_rng(0), 99
        for _ in range(40):
            least = min(least, games.masks.sum(axis=1).min())
            games.step(random_actions(games, rng))
        assert least == 1 + skip


def test_final_observations_are_each_seats_last():
    games, rng = Games(Rules(max_turns=3), 4, 0, players=[2, 5], events=9), np.random.default_rng(0)
    checked = 0
    for _ in range(30):
        actions, copies = random_actions(games, rng), [games.game(row) for row in range(4)]
        games.step(actions)
        assert len(games.final_observations) == games.done.sum()
        for row, last in zip(np.flatnonzero(games.done), games.final_observations, strict=True):
            copies[row].apply(actions[row])
            for seat in range(5):
                expected = copies[row].view(seat).observation(events=9) if seat < games.players[row] else 0
                assert (last[seat] == expected).all()
            checked += 1
    assert checked > 4


@pytest.mark.parametrize("max_turns", [12, 600])
def test_each_seats_shaping_telescopes_and_its_episode_ends_once(max_turns):
    rules = Rules(3, max_turns=max_turns)
    games, rng = Games(rules, 6, 0, actions="compact", shaping=True), np.random.default_rng(0)
    paid, first, endings = np.zeros((6, 3)), {}, set()
    for _ in range(150):
        actions, copies = random_actions(games, rng), [games.game(row) for row in range(6)]
        for row, seat in enumerate(games.to_move):
            if not games.out[row]:
                first.setdefault((row, seat), entropy(games.view(row)))
        paid += games.step(actions)
        for game, action in zip(copies, actions, strict=True):
            game.apply(game.view(game.to_move).expand(action))
        for row, seat in np.argwhere(games.ended):
            game = copies[row]
            is_cut_off = game.outcome == "truncated" and seat not in game.view(0).out
            left = entropy(game.view(seat)) if is_cut_off else 0
            assert paid[row, seat] == pytest.approx(
                (game.winner == seat) + 0.1 * (first.pop((row, seat)) - left), abs=1e-5
            )
            paid[row, seat] = 0
            endings.add(game.outcome)
        assert not any(games.done[row] for row, _ in first)
    assert endings >= {None, "truncated" if max_turns == 12 else "unsolved"}


def test_fixed_agents_keep_their_seats():
    games = Games(count=16, seed=0, actions="compact", opponents=["gambler", None, "logician"], seat=1)
    rng, asked, winners = np.random.default_rng(0), set(), set()
    assert games.seating().tolist() == [["logician", None, "gambler", None]] * 16
    for _ in range(100):
        asked |= set(games.to_move.tolist())
        games.step(random_actions(games, rng))
        winners |= set(games.winners[games.done].tolist())
        assert not games.ended[:, [0, 2]].any()
        assert len(games.final_seating) == games.done.sum()
    assert asked == {1, 3}
    assert {0, 2} <= winners


def test_one_draw_seats_a_whole_table():
    games = Games(count=200, seed=0, opponents={None: 1, "notetaker": 1})
    assert set((games.seating() == "notetaker").sum(axis=1).tolist()) == {0, 3}


def test_the_critics_state_and_the_label_are_the_truth():
    games = Games(Rules.preset("large"), 3, 0)
    for row, seat in enumerate(games.to_move):
        deal, cards = games.game(row).deal, np.array(games.rules.cards)
        hidden = games.state()[row, : 14 * 30].reshape(14, 30) == 1
        assert cards[hidden[1]].tolist() == deal.hands[(seat + 1) % 4]
        assert cards[hidden[7]].tolist() == cards[games.envelopes()[row] == 1].tolist() == deal.envelope
    assert (games.state()[:, 14 * 30 :] == games.observations).all()


def test_an_error_in_a_step_leaves_the_games_unusable_until_reset():
    games, rng = Games(count=1, seed=0, opponents="logician"), np.random.default_rng(0)
    games.set_opponents(Raiser())
    with pytest.raises(RuntimeError):
        for _ in range(2000):
            games.step(random_actions(games, rng))
    with pytest.raises(CluedoError, match="call reset"):
        games.step([0])
    games.set_opponents("logician")
    games.reset(0)
    games.step(random_actions(games, rng))
