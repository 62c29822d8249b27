from collections import Counter
from itertools import combinations, permutations, product

import numpy as np
import pytest

from cluedo_agents import make_agent, posterior, posteriors
from cluedo_agents.inference import deals, policies, scripts
from cluedo_agents.inference.policies import answer_all
from cluedo_agents.inference.posterior import Observer
from cluedo_agents.inference.readability import after_rounds, bits_given_away
from cluedo_agents.inference.rivals import Rivals
from cluedo_agents.inference.styles import SHIPPED_FILE
from cluedo_env import CluedoError, Deal, Game, Policy, Rules
from cluedo_env.beliefs.by_card import TOO_HARD
from random_variants import corridor_board, random_rules
from support import DATA, position

CLONE = str(DATA / "clone-1")
BLUFFER = "stranger:seed=0"
SPEED_CLUE = Rules.preset("speed-clue")


def play(rules, names, seed, turns):
    game, agents = Game(rules, seed), [make_agent(names[seat % len(names)]) for seat in range(rules.players)]
    for seat, agent in enumerate(agents):
        agent.reset(seat, np.random.default_rng([seed, seat]))
    while not game.is_over and game.turn < turns:
        game.apply(agents[game.to_move].act(game.view(game.to_move)))
    return game


def every_deal(view):
    def hands(pack, seat):
        if seat == view.rules.players:
            yield from (([], list(row)) for row in permutations(pack))
            return
        for hand in [view.hand] if seat == view.seat else combinations(pack, view.hand_sizes[seat]):
            for others, row in hands([card for card in pack if card not in hand], seat + 1):
                yield [list(hand), *others], row

    unseen = [card for card in view.rules.cards if card not in view.hand + view.face_up]
    for envelope in product(*([card for card in kind if card in unseen] for kind in view.rules.card_set.kinds)):
        for dealt, row in hands([card for card in unseen if card not in envelope], 0):
            yield Deal(list(envelope), dealt, view.face_up, row)


def likelihood(game, events, seat, agents):
    """Of what the seat saw, summed over the cards that it did not see shown. It shares no code with `posterior`."""
    if not events:
        return 1.0
    event, total = events[0], 0.0
    if game.to_move != event.seat:
        return 0.0
    chances = agents[event.seat].action_probabilities(game.view(event.seat))
    for action in game.legal_actions():
        chance = 1.0 if event.seat == seat else chances.get(action, 0.0)
        if chance and (action == event.action or (event.action is None and game.describe(action).startswith("show"))):
            after = game.copy()
            after.apply(action, chance=event.result if game.chance_outcomes(action) else None)
            if after.view(seat).history()[-1] == event:
                total += chance * likelihood(after, events[1:], seat, agents)
    return total


def bayes(view, agents):
    weights = Counter()
    for deal in every_deal(view):
        game = Game(view.rules, 0, deal=deal, first=view.first, characters=view.characters or None)
        if weight := likelihood(game, view.history(), view.seat, agents):
            weights["all"] += weight
            for holder, cards in [*enumerate(deal.hands), ("envelope", deal.envelope), ("face_down", deal.face_down)]:
                weights.update({(holder, card): weight for card in cards})
    return weights


@pytest.mark.parametrize(
    ("rules", "names", "turns"),
    [
        (Rules.preset("small"), ["sleuth-v1", "stranger:seed=2"], 2),
        (Rules.preset("small", edition="2x2x4", face_down=2, max_turns=9), ["stranger:seed=10", "stranger:seed=13"], 5),
        (Rules(3, "none", edition="3x3x3", answers="all"), ["logician", "stranger:seed=10", "stranger:seed=13"], 3),
        (Rules(3, corridor_board(3), edition=[3, 3, 3]), ["gambler", "stranger:seed=13", "logician"], 5),
        (Rules(3, corridor_board(3, "anywhere"), True, edition=[3, 3, 3]), ["random"], 7),
        (Rules(3, corridor_board(3), edition=[3, 3, 3]), [CLONE], 5),
        (Rules.preset("small", edition="2x2x4", face_down=2, max_turns=9), [CLONE], 4),
        (Rules(3, "speed-clue", edition="3x3x3"), [CLONE, "logician", CLONE], 4),
    ],
    ids=[
        "small",
        "face-down row",
        "all answer",
        "board",
        "bonus cards",
        "clones",
        "peeking clones",
        "clone and policy",
    ],
)
def test_it_equals_bayes_rule(rules, names, turns):
    agents, moved = [make_agent(names[seat % len(names)]) for seat in range(rules.players)], 0
    for seed in range(3):
        view = play(rules, names, seed, turns).view(seed % rules.players)
        rivals = [agents[(view.seat + step) % rules.players] for step in range(1, rules.players)]
        belief, weights = posterior(view, rivals, smoothing=0), bayes(view, agents)
        assert belief.exact
        for holder, card in product([*range(rules.players), "envelope", "face_down"], rules.cards):
            assert belief.probability(card, holder) == pytest.approx(weights[holder, card] / weights["all"], abs=1e-5)
            moved += abs(belief.probability(card, holder) - view.probability(card, holder))
    assert moved > 0.1 or names == ["random"]


@pytest.mark.parametrize("seed", range(10))
def test_the_deals_listed_or_sampled_are_those_that_the_view_counts(seed):
    view = play(random_rules(seed), ["random"], seed, 2 * seed).view(0)
    listed = Observer(Rivals("unreadable"), deals=3000)._new_worlds(view).deals
    marginals = deals.marginals_of(view.rules.card_set, listed, np.full(len(listed), 1 / len(listed)))
    if view.deal_count() <= 3000:
        assert len(np.unique(listed, axis=0)) == len(listed) == view.deal_count()
    tolerance = 1e-9 if view.deal_count() <= 3000 else 0.04
    assert marginals[-1] == pytest.approx(view.probabilities()["envelope"], abs=tolerance)
    assert marginals[1] == pytest.approx(view.probabilities()[1], abs=tolerance)


def test_evidence_that_overflows_the_graph_is_split(monkeypatch):
    view, build, calls = play(SPEED_CLUE, ["logician"], 0, 14).view(0), deals._build_graph, []
    whole = posterior(view, "logician").envelopes()
    monkeypatch.setattr(
        deals, "_build_graph", lambda *given: build(*given) if calls.append(0) or calls[1:] else TOO_HARD
    )
    assert posterior(view, "logician").envelopes() == pytest.approx(whole)
    assert len(calls) > 2


@pytest.mark.parametrize("rivals", [None, "gambler", {"logician": 1, None: 1, "unreadable": 1, CLONE: 1}], ids=range(3))
@pytest.mark.parametrize("rules", [Rules(), Rules(2), Rules.preset("large", answers="all")], ids=["4", "2", "large"])
def test_it_follows_from_the_view_and_keeps_the_hard_evidence(rules, rivals):
    view = play(rules, ["gambler"], 1, 8).view(1)
    belief, again = posteriors([view, view.sample_game(0).view(1)], rivals, deals=300)
    assert belief.envelopes().tolist() == again.envelopes().tolist()
    assert belief.envelopes().sum() == pytest.approx(1)
    assert ((belief.envelopes() > 0) == (view.envelopes() > 0)).all()
    for holder, counted in view.probabilities().items():
        read = belief.probabilities()[holder]
        assert ((read == 0) == (counted == 0)).all()
        assert (read[counted == 1] == 1).all()
    assert belief.sample_game(0).view(1).history() == view.history()
    assert sorted(belief.rivals) == [seat for seat in range(rules.players) if seat != 1]
    assert all(sum(each.values()) == pytest.approx(1) for each in belief.rivals.values())


@pytest.mark.parametrize("seed", range(12))
def test_the_styles_read_any_variant_from_its_first_step_to_its_last(seed):
    for steps in (0, 7, 40, 400):
        view = position(random_rules(seed), seed, steps).view(0)
        belief = posterior(view, deals=200)
        assert belief.envelopes().sum() == pytest.approx(1)
        assert ((belief.envelopes() > 0) == (view.envelopes() > 0)).all()
        assert belief.sample_game(0).view(0).history() == view.history()


def test_samples_follow_the_weights():
    view = play(SPEED_CLUE, ["logician"], 3, 12).view(0)
    belief = posterior(view, "logician")
    card = max(
        view.rules.cards, key=lambda card: belief.probability(card, "envelope") - view.probability(card, "envelope")
    )
    share = np.mean([card in belief.sample_deal(seed).envelope for seed in range(150)])
    assert share == pytest.approx(belief.probability(card, "envelope"), abs=0.12)
    assert share > view.probability(card, "envelope") + 0.15


def falls(games, rivals, **keywords):
    found = []
    for game, belief in zip(games, posteriors([game.view(0) for game in games], rivals, **keywords), strict=True):
        truth = tuple(
            kind.index(card) for kind, card in zip(game.rules.card_set.kinds, game.deal.envelope, strict=True)
        )
        found.append(np.log(belief.envelopes()[truth] / belief.view.envelopes()[truth]))
    return np.array(found)


@pytest.mark.parametrize("name", ["logician", BLUFFER, "stranger:seed=8"])
def test_strangers_are_read_whether_or_not_they_bluff(name):
    games = [after_rounds(play(SPEED_CLUE, ["logician", name, name, name], seed, 12)) for seed in range(20)]
    assert falls(games, None, deals=2000).mean() > 0.3


def test_it_tells_which_candidate_a_rival_is():
    views = [play(SPEED_CLUE, ["logician", "logician", BLUFFER, "random"], seed, 16).view(0) for seed in range(4)]
    beliefs = posteriors(views, {"logician": 1, BLUFFER: 1, "random": 1}, deals=2000)
    for seat, name in [(1, "logician"), (2, BLUFFER)]:
        assert np.mean([belief.rivals[seat][name] for belief in beliefs]) > 0.6


def test_an_observer_that_keeps_its_worlds_agrees_with_one_that_begins_anew():
    observer, steps = Observer(Rivals("logician")), 0
    for seed, turns in [(0, 13), (0, 14), (0, 17), (1, 15)]:
        view = play(SPEED_CLUE, ["logician"], seed, turns).view(0)
        kept, fresh = answer_all([observer.weigh(view)])[0], posterior(view, "logician")
        assert kept.exact
        assert kept.envelopes() == pytest.approx(fresh.envelopes())
        steps += kept.view.deal_count() > 1
    assert steps > 2


@pytest.mark.parametrize("rules", [SPEED_CLUE, Rules(2)], ids=["4", "2"])
def test_every_card_that_moves_has_a_reason_that_agrees_with_the_odds(rules):
    inferences = set()
    for seed in range(8):
        view = play(rules, [BLUFFER, "logician"], seed, 10).view(0)
        belief = posterior(view, deals=2000)
        moves = belief.probabilities()["envelope"] - view.probabilities()["envelope"]
        reasons = belief.reasons()
        assert [each.card for each in reasons] == [n for n in np.argsort(-abs(moves)) if abs(moves[n]) >= 0.05]
        for reason in reasons:
            asked = [each.text for each in view.history() if each.seat == reason.seat and "suggest" in each.text]
            if reason.card < rules.card_set.shape[0]:
                assert reason.times == sum(rules.cards[reason.card] in text.split() for text in asked)
            assert reason.held == pytest.approx(belief.probability(reason.card, reason.seat))
            assert (reason.read > reason.counted) == (reason.inference in ("seeks", "lacks", "may_lack"))
            assert reason.inference == "found" or (reason.held >= 0.5) == (reason.inference in ("holds", "may_lack"))
            assert reason.in_words("Ben").startswith("Ben ")
            inferences.add(reason.inference)
    assert {"holds", "seeks"} <= inferences


def test_the_shipped_styles_are_small():
    assert SHIPPED_FILE.stat().st_size < 1_000_000


def test_a_room_that_a_rival_walks_to_is_less_likely_its_own():
    changes, logician = [], make_agent("logician")
    for seed in range(25):
        game = play(Rules(), ["logician"], seed, 6)
        mover, reader = game.to_move, (game.to_move + 1) % 4
        before = game.view(reader)
        logician.reset(mover, np.random.default_rng(seed))
        while game.to_move == mover and game.view(mover).phase in ("start", "move"):
            game.apply(logician.act(game.view(mover)))
        after = game.view(reader)
        if after.phase == "suggest":
            room = after.places[after.characters[mover]]
            assert after.deal_count() == before.deal_count()
            earlier, later = (each.probability(room, mover) for each in posteriors([before, after], deals=2000))
            changes.append(later - earlier)
    assert np.mean(changes) < -0.02


@pytest.mark.parametrize("rivals", [None, "notetaker"])
def test_a_long_game_is_replayed_only_once(rivals, monkeypatch):
    game = Game(Rules(3, "none", edition="3x3x3"), 0)
    while game.turn < 400:
        game.apply(game.legal_actions()[-1])
    lengths, retrace = [], scripts._retrace
    monkeypatch.setattr(scripts, "_retrace", lambda *given: lengths.append(len(given[0].steps)) or retrace(*given))
    monkeypatch.setattr(policies, "histories_of", None)
    belief = posterior(game.view(0), rivals, deals=100)
    assert lengths == [len(game.history())]
    assert belief.envelopes().sum() == pytest.approx(1)
    assert belief.sample_game(0).view(0).history() == game.view(0).history()


def test_a_logician_gives_more_away_than_a_player_at_random():
    games = [play(SPEED_CLUE, ["gambler", "logician", "gambler", "random"], seed, 12) for seed in range(15)]
    open_book, noise = (
        np.mean([bits_given_away(game, *each) for game in games], 0) for each in [(1, "logician"), (3,)]
    )
    assert open_book[1] > 0.5 > noise[1]
    assert open_book[0] > 0


class Last(Policy):
    def action_probabilities(self, view):
        return {view.legal_actions()[-1]: 1.0}


class Silent:
    def act(self, view):
        return view.legal_actions()[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Silent(),), "Silent is no Policy"),
        (("search",), "is no Policy"),
        ((["gambler", "gambler"],), "give 1"),
        (({"gambler": 0},), "weight above 0"),
        ((None, 2), "smoothing"),
        ((Last(), 0), "never have played so"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    game = Game(Rules.preset("small"), 0, first=0)
    game.apply(game.legal_actions()[1])
    with pytest.raises(CluedoError, match=message):
        posterior(game.view(1), *arguments)
