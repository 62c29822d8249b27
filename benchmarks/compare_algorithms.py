"""Exact exploitability against samples and processor time: our PPO and MMD, and OpenSpiel's CFR+, NFSP and PSRO.

    pip install ".[compare]"
    python benchmarks/compare_algorithms.py runs/algorithms
    python benchmarks/compare_algorithms.py runs/mine --game small --method MMD --method my-config.toml

It writes table.md, points.csv and plot.png. With --resume, a run that finished with the same settings is kept. To add
an algorithm, give a training config as a --method, or add a function to METHODS.

    MMD   Our trainer with the `self-play` config: magnetic mirror descent toward a policy that is renewed at times.
    PPO   The same without the KL term.
    CFR+  OpenSpiel's C++ solver, on our tree in Gambit's format. Its samples are the nodes that it visits.
    NFSP  OpenSpiel's, for torch, with one hidden layer of 128 units and Adam.
    PSRO  OpenSpiel's, with its DQN for the responses and a Nash meta-strategy.

All but CFR+ get the same observations and `compact-accuse` actions, and a sample is a decision with a choice. The best
response has every action. Our config and network were tuned for `small`, and OpenSpiel's learners were not tuned. NFSP
and PSRO play one game at a time, so in a few minutes they see too few samples to show what they can reach.
"""

import contextlib
import hashlib
import io
import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import pyspiel
import torch
import typer
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from open_spiel.python import policy, rl_environment

import cluedo_env.openspiel  # noqa: F401 - it registers the game
from cluedo_agents.exact.kernels import OPEN
from cluedo_agents.exact.response import measure_plan, plan_of
from cluedo_agents.exact.tree import build_tree
from cluedo_agents.players.network import NetworkAgent
from cluedo_agents.training.config import load_config
from cluedo_agents.training.overrides import parse_override
from cluedo_agents.training.trainer import Trainer
from cluedo_agents.versions import package_versions
from cluedo_agents.workspace import contents, locked
from cluedo_env import ArrayAgent, CluedoError
from cluedo_env.batch.policies import action_probabilities
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import require_extra
from cluedo_env.files import read_json, write_atomic, write_json

FORMAT = 1
ACTIONS = "compact-accuse"  # every method that samples gets these actions, and the usual observation
DQN = {"hidden_layers_sizes": [128], "optimizer_str": "adam", "update_target_network_every": 1000}


class Run:
    """One method on one game with one seed. Its clock stands still while a point is measured."""

    def __init__(self, game: str, seed: int, steps: int | None, seconds: float, points: int = 1) -> None:
        self.game, self.seed, self.steps, self.seconds = game, seed, steps, seconds
        self.spiel_game = pyspiel.load_game("cluedo", {"preset": game, "actions": ACTIONS})
        self.tree = build_tree(self.spiel_game.rules, Encoding())
        self.points: list[dict] = []
        self.samples, self._due = 0, np.geomspace(1, 1 / 16, points)[::-1].tolist()  # shares of the run
        self.start()

    def start(self) -> None:
        self._zero = time.process_time()

    def goes_on(self, plan: Callable[[], np.ndarray], share: float | None = None) -> bool:
        """Measure the plan if that is due. `share` says how much of the run is done, by default of its time."""
        seconds = time.process_time() - self._zero
        share = seconds / self.seconds if share is None else share
        if self._due and share >= self._due[0]:
            self._due = [later for later in self._due if later > share]
            exploitability = measure_plan(self.tree, plan())["exploitability"]
            self.points.append({"samples": self.samples, "seconds": seconds, "exploitability": exploitability})
            self._zero = time.process_time() - seconds
        return bool(self._due)

    def plan_of(self, *by_seat) -> np.ndarray:
        def ask(games):
            chances = np.zeros((len(games.rows), len(games.rules.action_table)))
            for seat, agent in enumerate(by_seat):
                if len(rows := np.flatnonzero(games.states["table"]["to_move"] == seat)):
                    chances[rows] = action_probabilities(agent, games, rows)
            return chances

        return plan_of(self.tree, ask)

    def environment(self) -> rl_environment.Environment:
        """It counts the decisions that have a choice, as our trainer does."""
        run = self

        class Counting(rl_environment.Environment):
            def step(self, actions):
                run.samples += len(self.get_state.legal_actions()) > 1
                return super().step(actions)

        env = Counting(self.spiel_game, observation_type=rl_environment.ObservationType.OBSERVATION)
        env.seed(self.seed)
        return env


def config_for(source: str, changes: tuple[str, ...], game: str, seed: int, steps: int | None):
    """A shorter or longer run keeps the proportions of the schedules. `kl_every` suits the network, and so stays."""
    changes = (
        *changes,
        f"env.preset={game}",
        f"seed={seed}",
        "threads=1",
        "evaluation.against=[]",
        "evaluation.exact=false",
    )
    config = load_config(source, [*map(parse_override, changes)])
    periods = {"steps": config.steps, "ppo.average_steps": config.ppo.average_steps}
    changes += tuple(f"{key}={-(-period * (steps or config.steps) // config.steps)}" for key, period in periods.items())
    return load_config(source, [*map(parse_override, changes)])


def train(source: str, changes: tuple[str, ...], run: Run) -> None:
    config = config_for(source, changes, run.game, run.seed, run.steps)
    trainer = Trainer(config)

    def report(steps, _):
        agent, run.samples = NetworkAgent(trainer.player, trainer.design, greedy=config.plays_greedily), steps
        run.goes_on(partial(run.plan_of, agent, agent), steps / config.steps)

    run.start()
    trainer.train(report)


def as_efg(tree) -> str:
    """The tree in Gambit's format, of which OpenSpiel makes a C++ game. It walks that far faster than a Python one.

    An information state is named by its first sequence, and an action by its place among the legal ones.
    """
    lines = ['EFG 2 R "cluedo" { "first" "second" }']
    lines.append('c "" 1 "" { ' + " ".join(f'"{deal}" 1/{tree.deals}' for deal in range(tree.deals)) + " } 0")
    ends = {0: 't "" 1 "" { 1 -1 }', 1: 't "" 2 "" { -1 1 }', -1: 't "" 3 "" { 0 0 }'}
    names = [" ".join(f'"{place}"' for place in range(count)) for count in range(len(tree.rules.action_table))]
    # A depth-first walk meets each level's nodes and children in the order in which they are stored.
    nodes = [
        zip(*(each[level.states].tolist() for each in (level.seats, level.firsts, level.counts)), strict=True)
        for level in tree.levels
    ]
    winners, numbers = [iter(level.winners.tolist()) for level in tree.levels], ({}, {})

    def write(depth):
        seat, first, count = next(nodes[depth])
        number = numbers[seat].setdefault(first, len(numbers[seat]) + 1)
        lines.append(f'p "" {seat + 1} {number} "{first}" {{ {names[count]} }} 0')
        for winner in itertools.islice(winners[depth], count):
            if winner == OPEN:
                write(depth + 1)
            else:
                lines.append(ends[winner])

    for _ in range(tree.deals):
        write(0)
    return "\n".join(lines) + "\n"


def cfr_plus(run: Run) -> None:
    """Its samples are the nodes that it visits: the whole tree for each seat, in each iteration."""
    game = pyspiel.load_efg_game(as_efg(run.tree))
    run.start()
    solver = pyspiel.CFRPlusSolver(game)

    def plan():
        chances = np.ones(len(run.tree.actions))
        for name, actions in solver.tabular_average_policy().policy_table().items():
            first = int(name.rpartition("-")[2])
            chances[first : first + len(actions)] = [chance for _, chance in sorted(actions)]
        for level in run.tree.levels:
            chances[level.sequences] *= np.repeat(chances[level.parents], level.counts)
        return chances

    while not run.samples or run.goes_on(plan):
        solver.evaluate_and_update_policy()
        run.samples += 2 * run.tree.nodes


class SpielNetwork(ArrayAgent):
    """A network of OpenSpiel's agents, asked in batches: the softmax of its outputs, or the largest of them."""

    actions = ACTIONS

    def __init__(self, network: torch.nn.Module, greedy: bool) -> None:
        self.network, self.greedy = network, greedy

    @torch.no_grad()
    def action_odds(self, observations, masks):
        outputs = self.network(torch.from_numpy(observations)).masked_fill(~torch.from_numpy(masks), -torch.inf)
        return (torch.eye(masks.shape[1])[outputs.argmax(1)] if self.greedy else outputs.softmax(1)).numpy()

    def act_arrays(self, observations, masks, luck):
        return (self.action_odds(observations, masks).cumsum(1) > luck[:, None]).argmax(1)


def nfsp_agents(env, seed: int) -> list:
    from open_spiel.python.pytorch.nfsp import NFSP

    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    settings = DQN | {"reservoir_buffer_capacity": 200_000, "replay_buffer_capacity": 50_000, "anticipatory_param": 0.1}
    settings |= {"rl_learning_rate": 0.001, "sl_learning_rate": 0.001, "epsilon_start": 0.06, "epsilon_end": 0.001}
    return [NFSP(seat, *sizes, seed=10 * seed + 5 * seat, **settings) for seat in range(2)]


def nfsp_plan(run: Run, agents: list) -> np.ndarray:
    return run.plan_of(*(SpielNetwork(agent._avg_network, greedy=False) for agent in agents))


def nfsp(run: Run) -> None:
    agents = nfsp_agents(env := run.environment(), run.seed)
    run.start()
    while run.goes_on(partial(nfsp_plan, run, agents)):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)


class Response(policy.Policy):
    """OpenSpiel's DQN for torch, as its PSRO wants a policy. OpenSpiel has this wrapper for JAX alone."""

    def __init__(self, env, player: int, run: Run, seeds) -> None:
        from open_spiel.python.pytorch import dqn

        super().__init__(env.game, [player])
        sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
        settings = DQN | {"learning_rate": 0.002, "batch_size": 32, "update_target_network_every": 200}
        settings |= {"min_buffer_size_to_learn": 100, "epsilon_decay_duration": int(run.seconds * 20)}
        self.agent, self.run, self.frozen = dqn.DQN(player, *sizes, seed=next(seeds), **settings), run, False
        self.copy_with_noise = lambda _: Response(env, player, run, seeds)  # as there, a response starts anew

    def step(self, time_step, is_evaluation=False):
        return self.agent.step(time_step, is_evaluation or self.frozen)

    def action_probabilities(self, state, player_id=None):
        self.run.samples += len(legal := state.legal_actions()) > 1
        return {self.agent.act_epsilon_greedy(state.observation_tensor(), legal, 0)[0]: 1.0}

    def freeze(self):
        self.frozen = True

    def is_frozen(self):
        return self.frozen


def psro_solver(run: Run):
    """With DQN responses and a Nash meta-strategy. A longer run trains each response longer, too."""
    from open_spiel.python.algorithms.psro_v2 import psro_v2, rl_oracle

    env, own = run.environment(), {"run": run, "seeds": itertools.count(10_000 * run.seed)}
    firsts = [Response(env, seat, **own) for seat in range(2)]
    rl_oracle.freeze_all([firsts])
    oracle = rl_oracle.RLOracle(env, Response, own, number_training_episodes=20 * run.seconds)
    settings = {"training_strategy_selector": "probabilistic", "meta_strategy_method": "nash"}
    with contextlib.redirect_stdout(io.StringIO()):
        return psro_v2.PSROSolver(
            env.game, oracle, int(5 * run.seconds) + 1, firsts, sample_from_marginals=True, **settings
        )


def psro_plan(run: Run, solver, plans: list) -> np.ndarray:
    """A mixture of policies has that mixture of their plans. `plans` keeps those of earlier calls."""
    for pair in list(zip(*solver.get_policies(), strict=True))[len(plans) :]:
        plans.append(run.plan_of(*(SpielNetwork(each.agent._q_network, greedy=True) for each in pair)) > 0)
    seats = np.concatenate([[0, 1], *(np.repeat(level.seats, level.counts) for level in run.tree.levels)])
    weights = np.transpose(solver.get_meta_strategies())
    return sum(by_seat[seats] * plan for by_seat, plan in zip(weights, plans, strict=True))


def psro(run: Run) -> None:
    solver, plans = psro_solver(run), []
    run.start()
    solver.iteration()
    while run.goes_on(partial(psro_plan, run, solver, plans)):
        solver.iteration()


METHODS = {"CFR+": cfr_plus, "NFSP": nfsp, "PSRO": psro}
CONFIGS = {"PPO": ("self-play", ("algorithm=ppo", "ppo.kl=0", "ppo.kl_every=0")), "MMD": ("self-play", ())}


def points_of(
    out: Path, game: str, method: str, seed: int, steps: int | None, seconds: float, count: int
) -> list[dict]:
    """Those of a stored run with the same settings, or else of a new one."""
    if method in METHODS:
        function, budget = METHODS[method], seconds
    else:
        source, changes = CONFIGS.get(method, (method, ()))
        function, budget = partial(train, source, changes), config_for(source, changes, game, seed, steps).to_toml()
    settings = {
        "game": game,
        "method": method,
        "seed": seed,
        "budget": budget,
        "count": count,
        "versions": package_versions(),
    }
    name = f"{game}-{Path(method).stem}-{seed}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}.json"
    if not (path := out / "runs" / name).exists():
        function(run := Run(game, seed, steps, seconds, count))
        write_json(path, {"format": FORMAT, **settings, "points": run.points})
    return read_json(path)["points"]


def table_of(curves: dict) -> str:
    lines = ["| game | method | seeds | samples | seconds | exploitability: mean (least to most) |", "|---" * 6 + "|"]
    for (game, method), runs in curves.items():
        samples, seconds, values = np.transpose([list(points[-1].values()) for points in runs])
        spread = f" ({values.min():.3f} to {values.max():.3f})" if len(runs) > 1 else ""
        figures = f"{len(runs)} | {samples.mean():,.0f} | {seconds.mean():.0f} | {values.mean():.3f}{spread}"
        lines.append(f"| `{game}` | {method} | {figures} |")
    return "\n".join(lines) + "\n"


def plot_of(curves: dict) -> bytes:
    games, methods = (list(dict.fromkeys(names)) for names in zip(*curves, strict=True))
    figure = Figure(figsize=(9, 0.6 + 3 * len(games)), dpi=100, layout="constrained")
    grid, lines = figure.subplots(len(games), 2, sharey=True, squeeze=False), {}
    for (game, method), runs in curves.items():
        for axes, key, label in zip(
            grid[games.index(game)],
            ("samples", "seconds"),
            ("samples (for CFR+, nodes visited)", "seconds on one core"),
            strict=True,
        ):
            for points in runs:
                series = ([point[name] for point in points] for name in (key, "exploitability"))
                (lines[method],) = axes.loglog(*series, f".-C{methods.index(method)}", linewidth=1)
            axes.set(title=game, xlabel=label)
            axes.grid(True, alpha=0.3)
            axes.xaxis.set_minor_formatter(NullFormatter())
            if key == "seconds":
                axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" if f"{value:e}"[0] == "3" else "")
    figure.supylabel("exact exploitability", fontsize="medium")
    figure.legend(
        lines.values(), lines, loc="outside upper center", ncols=5, title="a line for each seed", frameon=False
    )
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


def main(
    out: Path,
    game: Annotated[list[str], typer.Option(help="A preset for two.")] = ("tiny", "small"),
    method: Annotated[list[str], typer.Option(help="One of these, or a training config.")] = (*CONFIGS, *METHODS),
    seed: Annotated[list[int], typer.Option(min=0, max=100_000)] = (1, 2, 3),
    steps: Annotated[int | None, typer.Option(min=1, help="Of our trainer; by default the config's.")] = None,
    seconds: Annotated[float, typer.Option(min=0.1, help="Of processor time, for each run of OpenSpiel's.")] = 300,
    measurements: Annotated[int, typer.Option(min=1, help="In each run, from a sixteenth of it to its end.")] = 9,
    resume: Annotated[bool, typer.Option("--resume", help="Keep the finished runs in the folder.")] = False,
) -> None:
    require_extra("compare", "comparing algorithms")
    torch.set_num_threads(1)
    if contents(out) and not (out / "runs").is_dir():
        raise CluedoError(f"{out} holds other files; give an empty folder")
    if contents(out) and not resume:
        raise CluedoError(f"{out} holds an earlier comparison; add --resume to go on with it, or give an empty folder")
    methods = [{name.lower(): name for name in (*CONFIGS, *METHODS)}.get(each.lower(), each) for each in method]
    for each in set(methods) - set(METHODS) - set(CONFIGS):
        load_config(each)  # so that a slip is refused before the work
    curves: dict[tuple[str, str], list] = {}
    rows = ["game,method,seed,samples,seconds,exploitability"]
    with locked(out):
        for key in itertools.product(game, methods):
            for each in seed[: 1 if key[1] == "CFR+" else None]:  # it draws nothing at random
                curves.setdefault(key, []).append(points := points_of(out, *key, each, steps, seconds, measurements))
                rows += [",".join(map(str, (*key, each, *point.values()))) for point in points]
                print(*key, f"seed {each}: {points[-1]['exploitability']:.3f}", flush=True)
        write_atomic(out / "points.csv", "\n".join(rows) + "\n")
        write_atomic(out / "table.md", table_of(curves))
        write_atomic(out / "plot.png", plot_of(curves))
    print(table_of(curves))


if __name__ == "__main__":
    try:
        typer.run(main)
    except CluedoError as error:
        raise SystemExit(f"error: {error}") from None
