"""A quiz on deduction: positions from real play, graded against the exact count of deals."""

from cluedo_agents.quiz.questions import make_questions
from cluedo_agents.quiz.run import run_quiz
from cluedo_agents.quiz.scoring import Score, score_reply

__all__ = ["Score", "make_questions", "run_quiz", "score_reply"]
