"""Any function from messages to a reply can play and take the quiz: python examples/text_agent.py

For a model behind a server, use the name llm:model=NAME,url=URL in place of `LanguageAgent(first_listed)`.
"""

from cluedo_agents import evaluate
from cluedo_agents.language import LanguageAgent, move_prompt
from cluedo_agents.quiz import make_questions, score_reply
from cluedo_env import Game, Rules


def first_listed(messages):
    """Stands in for a model: it replies with the first action that the prompt lists, and always the same cards."""
    action = messages[-1]["content"].split("Your legal actions: ")[1].split(";")[0]
    action = action.replace("SUSPECT", "Professor Plum").replace("WEAPON", "with the rope in the")
    return f"I have no idea, so I take the first.\n**ACTION:** {action.replace('ROOM', 'kitchen')}."


if __name__ == "__main__":
    rules = Rules(players=3)
    game = Game(rules, seed=0)
    print(move_prompt(game.view(game.to_move))[0]["content"])

    result = evaluate(LanguageAgent(first_listed), "logician", rules, deals=2)
    print(f"\nIt won {result['wins']} of {result['games']} games, and forfeited {result['forfeits']['agent']}.")

    question = make_questions(rules, count=1)[0]
    guess = '{"certain": {"plum": "envelope"}, "odds": {"plum": 1, "rope": 1, "kitchen": 1}}'
    for title, reply in [("A guess", guess), ("The solution", question["solution"])]:
        print(f"{title} earns a reward of {score_reply(question, reply).reward:.2f}.")
