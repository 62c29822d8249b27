import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from cluedo_agents import evaluate, make_agent, posterior
from cluedo_agents.arena.tables import play_tables
from cluedo_agents.cloning import learn
from cluedo_agents.cloning.examples import Episode, examples_of
from cluedo_agents.cloning.fitting import log_ratios
from cluedo_agents.cloning.sources import play_games, read_games
from cluedo_env import CluedoError, Game, Policy, Rules
from random_variants import random_rules
from support import DATA, position

STORED = DATA / "clone-1"
LITTLE = Rules(3, "speed-clue", edition="4x4x4")


class Backwards:
    """It names the last card of each kind that it has not seen, a habit that no shipped style has."""

    stateless = True

    def act(self, view):
        legal = view.legal_actions()
        unseen = [[card for card in kind if card not in [*view.hand, *view.seen]] for kind in view.rules.card_set.kinds]
        named = " ".join(cards[-1] for cards in unseen)
        if view.phase == "end":
            return view.action("accuse" if sum(map(len, unseen)) == 3 or view.turn > 12 else "pass")
        if view.phase in ("start", "accuse"):
            return view.action(f"{'suggest' if view.phase == 'start' else 'accuse'} {named}")
        return legal[-1]


class Broken:
    def act(self, view):
        raise RuntimeError("no idea")


def save_games(folder, names, count, **extras):
    folder.mkdir(exist_ok=True)
    played = play_tables(LITTLE, ["logician"], np.zeros((count, 1, 3), int), np.arange(count))
    for row in range(count):
        (folder / f"{row}.json").write_text(json.dumps(played.batch.game(row).record() | {"agents": names} | extras))


def test_a_clone_learns_a_habit_and_reads_it_better_than_the_shipped_styles(monkeypatch):
    monkeypatch.setattr(learn, "_MOST_STEPS", 90)
    clone = learn.learn_clone(play_games(Backwards(), LITTLE, 100, 0, lambda *_: None))
    assert clone.report["interval"][1] < clone.report["style_log_loss"] < clone.report["random_log_loss"]
    gains = []
    for seed in range(20):
        game = Game(LITTLE, seed)
        while game.turn < 3 and not game.is_over:
            game.apply(Backwards().act(game.view(game.to_move)))
        with_clone, with_styles = (posterior(game.view(0), rivals) for rivals in (clone, None))
        chances = [
            [each.probability(card, "envelope") for card in game.deal.envelope] for each in (with_clone, with_styles)
        ]
        gains.append(np.log(np.divide(*chances)).sum())
    assert np.mean(gains) > 0.1


def test_the_command_writes_a_policy_and_says_that_games_are_too_few(cluedo, refused):
    command = "clone", "logician", "--preset", "small", "--games", 10, "--out", "model"
    result = cluedo(*command)
    clone = make_agent("model")
    assert isinstance(clone, Policy)
    assert f"{clone.report['log_loss']:.3f}" in result.out
    assert "too few games" in result.err
    assert "not empty" in refused(*command)
    assert evaluate("model", "random", Rules(3), deals=2)["forfeits"]["agent"] == 0


def test_the_command_tells_of_forfeits_and_names_a_folder_that_a_built_in_agent_hides(cluedo):
    Path("flaky.py").write_text(
        "class Flaky:\n"
        "    def act(self, view):\n"
        "        assert view.seat == 0, 'wrong seat'\n"
        "        return view.legal_actions()[-1]\n"
    )
    result = cluedo("clone", "flaky:Flaky", "--players", 3, "--max-turns", 9, "--games", 6, "--out", "gambler")
    assert "forfeited in 12 of its 18 seats" in result.err
    assert "wrong seat" in result.err
    assert "rivals='./gambler'" in result.out
    assert make_agent("./gambler").version.startswith("clone-")


def test_records_give_the_people_or_the_player_that_is_named(cluedo, refused, tmp_path):
    save_games(tmp_path / "games", [None, "logician-v1", "gambler-v2"], 8, person={"label": "p1", "shown_for": [0]})
    people = read_games(tmp_path / "games", None, None).games
    assert [[(each.seat, each.chose_shows) for each in game] for game in people] == [[(0, False)]] * 8
    assert not (examples_of([game[0] for game in people]).channels == 2).any()
    assert read_games(tmp_path / "games", "Gambler", 7).games[6][0].seat == 2
    assert "person:p1" in cluedo("clone", "games", "--out", "model", "--player", "p1").out
    assert "logician-v1" in refused("clone", "games", "--out", "other", "--player", "logicain-v1")
    assert "own rules" in refused("clone", "games", "--out", "other", "--players", 3)


def test_too_little_to_learn_from_is_refused(refused, tmp_path):
    save_games(tmp_path / "few", ["a", "b", "c"], 3)
    (tmp_path / "none").mkdir()
    assert "too few games" in refused("clone", "few", "--out", "model")
    assert "too few games" in refused("clone", "logician", "--games", 2, "--out", "model")
    assert "no record" in refused("clone", "none", "--out", "model")
    assert "give the folder" in refused("clone", next((tmp_path / "few").glob("*.json")), "--out", "model")
    assert not (tmp_path / "model").exists()
    with pytest.raises(CluedoError, match=r"forfeited every game.*no idea"):
        play_games(Broken(), LITTLE, 6, 0, lambda *_: None)


@pytest.mark.parametrize(
    "rules", [Rules(3, bonus_cards=True), Rules(2, "none"), *map(random_rules, range(4))], ids=range(6)
)
def test_the_fit_and_the_policy_give_the_same_chances(rules):
    clone, ended = make_agent(STORED), position(rules, 1, 70)
    record = ended.record()
    game = Game(rules, 0, deal=ended.deal, **{key: record[key] for key in ("first", "characters", "dice", "draws")})
    loss = at_random = 0.0
    for event in ended.history():
        view = game.view(event.seat)
        if event.seat == 0 and view.phase not in ("peek", "ask_opponent", "name_card", "send_pawn"):
            loss -= np.log(clone.action_probabilities(view)[event.action])
            at_random += np.log(len(view.legal_actions()))
        game.apply(event.action)
    examples = examples_of([Episode(rules, *ended.for_kernels(), 0)])
    gain = log_ratios({name: torch.from_numpy(each) for name, each in clone.styles.weights.items()}, examples).sum()
    assert examples.log_ways.sum() == pytest.approx(at_random, abs=1e-3)
    assert at_random - float(gain) == pytest.approx(loss, abs=1e-2)


def test_the_stored_clone_plays_as_it_did():
    stored = json.loads((STORED / "expected.json").read_text())
    game = Game.from_record(stored["record"])
    chances = make_agent(STORED).action_probabilities(game.view(game.to_move))
    assert list(chances.values()) == pytest.approx(stored["chances"], abs=1e-4)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.update(format=99), "format"),
        (lambda content: content["styles"]["weights"]["out"].pop(), "'out' must be"),
        (lambda content: content["styles"]["weights"].update(gates="x"), "'gates' must be"),
        (lambda content: content["styles"].update(names=["a", "b"]), "must be"),
    ],
)
def test_a_damaged_clone_is_explained(tmp_path, damage, message):
    content = json.loads((STORED / "clone.json").read_text())
    damage(content)
    (tmp_path / "clone.json").write_text(json.dumps(content))
    with pytest.raises(CluedoError, match=message):
        make_agent(tmp_path)


def test_reading_needs_no_torch():
    program = f"""
import sys
sys.modules["torch"] = None
from cluedo_agents import make_agent, posterior
from cluedo_env import Game
game, clone = Game(seed=0), make_agent({str(STORED)!r})
while game.turn < 4:
    game.apply(clone.act(game.view(game.to_move)))
posterior(game.view(0), {{None: 1, clone: 1}}, deals=100)
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parent)
