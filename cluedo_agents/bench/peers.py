"""Games from other libraries, played at random through their usual Python interfaces, and timed as ours are.

A call of a batched one steps every game once: it chooses a legal action, applies it, begins a finished game again, and
makes the next observation and mask.
"""

import importlib.util
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import gymnasium
import numpy as np

from cluedo_agents.bench.rates import Workload, random_legal

_WARM_STEPS = 3  # JaxMARL compiles again on its second step, since the first changes the types in its state


def open_spiel(name: str, parameters: dict[str, int]) -> Workload | None:
    """A decision is an action with the observation tensor and legal actions. Chance nodes are extra work."""
    try:
        import pyspiel
    except ImportError:
        return None
    game, rng = pyspiel.load_game(name, parameters), random.Random(0)

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return decisions

    return play


def cartpole() -> Workload:
    env, rng, steps = gymnasium.make("CartPole-v1"), random.Random(0), 100
    env.reset(seed=0)

    def play() -> int:
        for _ in range(steps):
            if any(env.step(rng.getrandbits(1))[2:4]):
                env.reset()
        return steps

    return play


def _envpool_mahjong(count: int) -> Workload:
    import envpool

    envs = envpool.make("SparrowMahjong-v1", env_type="gymnasium", num_envs=count, num_threads=1, seed=0)
    info, rng = envs.reset()[1], np.random.default_rng(0)

    def step() -> int:
        nonlocal info
        info = envs.step(random_legal(info["legal_action_mask"], rng).astype(np.int32))[4]
        return count  # with the steps that only begin a game again, one in 29

    return step


def _pgx_mahjong(count: int) -> Workload:
    jax = _jax_on_cpu()
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("sparrow_mahjong")
    step = auto_reset(env.step, env.init)

    def advance(state: Any, choosing: Any, stepping: Any) -> Any:
        return step(state, _draw(choosing, state.legal_action_mask), stepping)

    return _vectorised(jax, env.init, advance, count)


def _jaxmarl_hanabi(count: int) -> Workload:
    jax = _jax_on_cpu()
    import jaxmarl

    env = jaxmarl.make("hanabi", num_agents=4)

    def begin(key: Any) -> Any:
        observations, state = env.reset(key)
        return state, observations, env.get_legal_moves(state)

    def advance(position: Any, choosing: Any, stepping: Any) -> Any:
        state, _, masks = position
        actions = {agent: _draw(choosing, mask) for agent, mask in masks.items()}  # all but one can only wait
        observations, state, *_ = env.step(stepping, state, actions)
        return state, observations, env.get_legal_moves(state)

    return _vectorised(jax, begin, advance, count)


def _jax_on_cpu() -> Any:
    import jax

    jax.config.update("jax_platforms", "cpu")
    return jax


def _draw(key: Any, mask: Any) -> Any:
    import jax

    so_far = mask.cumsum()
    return (so_far > jax.random.uniform(key) * so_far[-1]).argmax()


def _vectorised(jax: Any, begin: Callable[..., Any], advance: Callable[..., Any], count: int) -> Workload:
    """One compiled call for each step of the batch, with the choice of actions inside it."""

    @jax.jit
    def advance_all(positions: Any, key: Any) -> Any:
        key, choosing, stepping = jax.random.split(key, 3)
        return jax.vmap(advance)(positions, jax.random.split(choosing, count), jax.random.split(stepping, count)), key

    key, first = jax.random.split(jax.random.PRNGKey(0))
    positions = jax.jit(jax.vmap(begin))(jax.random.split(first, count))

    def step() -> int:
        nonlocal positions, key
        positions, key = jax.block_until_ready(advance_all(positions, key))
        return count

    return step


# Each row's package, and how it is set up.
BATCHED: dict[str, tuple[str, Callable[[int], Workload]]] = {
    "pgx sparrow mahjong, batched": ("pgx", _pgx_mahjong),
    "EnvPool sparrow mahjong, batched": ("envpool", _envpool_mahjong),
    "JaxMARL hanabi, batched": ("jaxmarl", _jaxmarl_hanabi),
}


@contextmanager
def _one_core() -> Iterator[None]:
    """Keep this thread on one core, where the system allows it. Threads that start meanwhile stay there for good."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def batched(count: int) -> tuple[dict[str, Workload], list[str]]:
    """The peers that work here, compiled and with their threads on one core, and a note for each of the others."""
    workloads, notes = {}, []
    for name, (package, make) in BATCHED.items():
        if importlib.util.find_spec(package) is None:
            notes.append(f"{name} was skipped: run pip install {package}")
            continue
        try:
            with _one_core(), redirect_stdout(sys.stderr):
                step = make(count)
                for _ in range(_WARM_STEPS):
                    step()
            workloads[name] = step
        except Exception as error:  # such as an older release that lacks the game
            reason = " ".join(str(error).split())[:200]
            notes.append(f"{name} was skipped, since it failed ({reason}): run pip install --upgrade {package}")
    return workloads, notes
