"""`cluedo quiz`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cluedo_agents.cli import common
from cluedo_agents.cli.stopping import resumable
from cluedo_agents.cli.variant import with_rules
from cluedo_agents.quiz import make_questions, run_quiz
from cluedo_agents.quiz.questions import MAX_QUESTIONS
from cluedo_env import CluedoError, checks

_FIGURES = {"unsound": "claims", "missed": "certain", "distance": "questions"}  # each with what it is a share of


@with_rules
def quiz(
    variant: dict[str, Any],
    agent: Annotated[
        str | None, Argument(help="llm:model=NAME,url=URL, a run, notetaker, logician or bayesian.")
    ] = None,
    questions: Annotated[int, Option(help="How many positions to ask about.")] = 100,
    seed: Annotated[int, Option(help="Fixes the questions.")] = 0,
    json_file: common.JsonFile = None,
    export: Annotated[
        Path | None, Option(help="Write questions to train on, which no quiz asks, as JSON Lines.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Reuse a language model's stored replies.")] = False,
) -> None:
    """Ask AGENT which cards are certain and what the envelope's odds are, and grade it against exact deduction."""
    if agent is None and (export is None or json_file):
        raise CluedoError("give an agent to quiz, like cluedo quiz logician, or only --export FILE for the questions")
    checks.whole(questions, "--questions", 1, MAX_QUESTIONS)
    common.check_writable(json_file)
    common.check_writable(export, json_file)
    with resumable(resume):
        rules = common.rules_for(variant, [agent] if agent else [])
        if agent is not None:
            with common.progress("questions", questions) as update:
                result = run_quiz(agent, rules, questions, seed, on_answered=update)
            if json_file:
                common.write_output(json_file, result)
            _print_result(result)
        if export:
            lines = (json.dumps(each) + "\n" for each in make_questions(rules, questions, seed))
            common.write_output(export, "".join(lines))
            print(f"Wrote {questions:,} questions with their answers to {export}")


def _cells(figures: dict[str, Any]) -> list[str]:
    return [
        f"{figures[name]:.3f} ({common.span(figures['intervals'][name], 2)})" if figures[whole] else "-"
        for name, whole in _FIGURES.items()
    ]


def _print_result(result: dict[str, Any]) -> None:
    rows = [(level, each["questions"], *_cells(each)) for level, each in result["by_difficulty"].items()]
    rows.append(("all", result["questions"], *_cells(result)))
    rows += [(f"{name}, all", each["questions"], *_cells(each)) for name, each in result["yardsticks"].items()]
    common.print_table(
        f"{result['agent']}, with 95% intervals; lower is better",
        ["difficulty", "questions", "unsound claims", "missed cards", "distance of odds"],
        rows,
    )
    if counts := result["counts"]:
        print(
            f"{counts['unreadable']:,} of {counts['replies']:,} replies were unreadable, which left "
            f"{result['unanswered']:,} questions unanswered. Tokens: {counts['prompt_tokens']:,} in and "
            f"{counts['completion_tokens']:,} out. A reply took {counts['seconds'] / counts['replies']:.1f} seconds."
        )
