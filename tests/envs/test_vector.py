"""The native vector environment against Gymnasium's own, and under its wrappers."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from cluedo_env import EVENT_FIELDS, CluedoError

COUNT = 4
SEEDS = [3, 4, 5, 6]


def native(**keywords):
    return gymnasium.make_vec("Cluedo-v1", COUNT, **keywords)


def reference(mode=AutoresetMode.NEXT_STEP, **keywords):
    return gymnasium.make_vec("Cluedo-v1", COUNT, "sync", {"autoreset_mode": mode}, **keywords)


def pick(info, rng):
    masks = np.asarray(info["action_mask"])
    return (masks * rng.uniform(1, 2, masks.shape)).argmax(axis=1)


def assert_has_all_of(ours, theirs):
    for key in (key for key in theirs if not key.startswith("_")):
        where = theirs[f"_{key}"]
        assert ours[f"_{key}"][where].all(), key
        if isinstance(theirs[key], dict):
            assert_has_all_of(ours[key], theirs[key])
        else:
            assert np.array_equal(np.stack(ours[key][where]), np.stack(theirs[key][where])), key


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "keywords",
    [
        {"shaping": True, "max_turns": 12},
        {"preset": "tiny", "opponents": "support:Drifter"},
        {"board": "speed-clue", "edition": "3x3x4"},  # many games end before the learner's first choice
        {"max_episode_steps": 5},
    ],
    ids=str,
)
def test_every_autoreset_mode_is_gymnasiums_own(mode, keywords):
    ours, theirs = native(autoreset_mode=mode, **keywords), reference(mode, **keywords)
    assert ours.metadata["autoreset_mode"] == ours.autoreset_mode == mode
    info, rng, endings = ours.reset(seed=SEEDS)[1], np.random.default_rng(0), 0
    theirs.reset(seed=SEEDS)
    for step in range(40):
        actions = pick(info, rng)
        actions[0] = actions[0] if step % 7 else -1
        (*arrays, info), (*expected, expected_info) = ours.step(actions), theirs.step(actions)
        assert all(np.array_equal(*pair) for pair in zip(arrays, expected, strict=True))
        assert_has_all_of(info, expected_info)
        done = arrays[2] | arrays[3]
        endings += done.sum()
        if mode == AutoresetMode.DISABLED and done.any():
            observations, info = ours.reset(options={"reset_mask": done})
            assert (observations == theirs.reset(options={"reset_mask": done})[0]).all()
            assert (arrays[0] == expected[0]).all()
    assert endings > 8


def test_the_mode_may_be_named_and_belongs_to_one_environment():
    for name in ("SameStep", "same_step", "SAME_STEP"):
        assert native(autoreset_mode=name).metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert native().metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    with pytest.raises(CluedoError, match="unknown autoreset_mode"):
        native(autoreset_mode="later")
    with pytest.raises(CluedoError, match="max_episode_steps"):
        native(max_episode_steps=0)


def test_call_and_attributes_answer_for_each_game_as_gymnasiums_do():
    ours, theirs = native(render_mode="ansi"), reference(render_mode="ansi")
    for envs in (ours, theirs):
        envs.reset(seed=SEEDS)
    for name, *arguments in (("action_masks",), ("state",), ("events",), ("describe", 3), ("render",), ("rules",)):
        pairs = zip(ours.call(name, *arguments), theirs.call(name, *arguments), strict=True)
        assert all(np.array_equal(*pair) for pair in pairs), name
    assert ours.get_attr("action_space") == theirs.get_attr("action_space")
    ours.set_attr("opponents", ["gambler"] * COUNT)
    ours.reset()
    assert ours.call("rivals") == (["gambler"] * 3,) * COUNT
    with pytest.raises(CluedoError, match="all games of a batch"):
        ours.set_attr("gamma", [1, 1, 1, 0.5])
    with pytest.raises(CluedoError, match="attribute to set"):
        ours.set_attr("players", 3)
    with pytest.raises(AttributeError):
        ours.call("no_such_method")


def test_an_ended_games_action_is_ignored_or_refused():
    lenient, strict = native(on_illegal="raise", preset="tiny"), native(autoreset_mode="disabled")
    info, done = lenient.reset(seed=0)[1], np.zeros(COUNT, bool)
    while not done.any():
        _, _, done, _, info = lenient.step(info["action_mask"].argmax(axis=1))
    _, rewards, terminated, _, info = lenient.step(np.where(done, -1, info["action_mask"].argmax(axis=1)))
    assert not np.any([rewards[done], terminated[done], info["illegal_action"][done]])
    strict.reset(seed=0)
    strict.step([-1] * COUNT)
    with pytest.raises(CluedoError, match="reset_mask"):
        strict.step([0] * COUNT)


def test_seed_lists_and_reset_masks_do_what_gymnasiums_do():
    ours, theirs, some = native(), reference(), np.array([True, False, True, False])
    for seed, mask in ((SEEDS, None), ([5, None, 2**70, None], None), ([None, 1, 2, 3], some), (None, some)):
        got, expected = (
            envs.reset(seed=seed, options=None if mask is None else {"reset_mask": mask})[0] for envs in (ours, theirs)
        )
        assert (got == expected).all(), seed


def test_a_list_of_seeds_can_be_read_back():
    envs = native()
    observations = envs.reset(seed=[None, 7, None, 3])[0]
    assert (native().reset(seed=envs.np_random_seed)[0] == observations).all()


@pytest.mark.parametrize(
    ("wrapper", "arguments"),
    [
        ("NormalizeObservation", ()),
        ("FlattenObservation", ()),
        ("TransformObservation", (np.negative,)),
        ("ReshapeObservation", ((13, 97),)),
        ("RescaleObservation", (0, 1)),
        ("DtypeObservation", (np.float64,)),
        ("NormalizeReward", ()),
        ("ClipReward", (0, 0.5)),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_gymnasiums_wrappers_give_what_they_give_on_its_own_vector_environment(wrapper, arguments):
    both = [getattr(wrappers, wrapper)(envs, *arguments) for envs in (native(), reference())]
    info, rng, endings = [envs.reset(seed=SEEDS)[1] for envs in both][0], np.random.default_rng(0), 0  # noqa: RUF015
    for _ in range(30):
        actions = pick(info, rng)
        (*arrays, info), (*expected, _) = (envs.step(actions) for envs in both)
        assert all(np.allclose(*pair) for pair in zip(arrays, expected, strict=True))
        endings += arrays[2].sum()
    assert endings


def test_episode_statistics_count_each_decision_once():
    envs = wrappers.RecordEpisodeStatistics(native(reward=lambda step: np.ones(COUNT)))
    info, rng, paid, lengths = envs.reset(seed=0)[1], np.random.default_rng(0), np.zeros(COUNT), []
    for _ in range(60):
        _, rewards, done, _, info = envs.step(pick(info, rng))
        paid += rewards
        lengths += paid[done].tolist()
        paid[done] = 0
    assert list(envs.length_queue) == list(envs.return_queue) == lengths
    assert len(lengths) > COUNT
    envs.reset(options={"reset_mask": np.arange(COUNT) == 0})


def test_numpy_to_torch():
    import torch

    envs = wrappers.NumpyToTorch(native(preset="tiny"))
    info, endings = envs.reset(seed=0)[1], 0
    for _ in range(6):
        observations, _, terminated, _, info = envs.step(info["action_mask"].argmax(dim=1))
        endings += int(terminated.sum())
    assert (type(observations), type(info["won"])) == (torch.Tensor, torch.Tensor)
    assert endings


def test_human_rendering_draws_each_game_at_reset_and_step(capsys):
    envs = native(render_mode="human")
    info = envs.reset(seed=0)[1]
    assert capsys.readouterr().out.count("(you)") == COUNT
    envs.step(info["action_mask"].argmax(axis=1))
    assert capsys.readouterr().out.count("(you)") == COUNT


def test_events_are_each_learners_own_and_padded():
    envs = native(autoreset_mode="same_step", players=[2, 5], events=16, tallies=False)
    info, rng = envs.reset(seed=0)[1], np.random.default_rng(0)
    for _ in range(12):
        observations, *_, info = envs.step(pick(info, rng))
    events, lengths = envs.events()
    assert events.shape == (COUNT, lengths.max(), len(EVENT_FIELDS))
    assert lengths.min() < lengths.max()
    for row, length in enumerate(lengths):
        assert np.array_equal(events[row, :length], envs.view(row).events())
        assert (events[row, length:] == -1).all()
        assert (observations[row] == envs.view(row).observation(True, 16, False)).all()
        assert envs.rivals(row) == ["logician"] * (envs.game(row).rules.players - 1)
