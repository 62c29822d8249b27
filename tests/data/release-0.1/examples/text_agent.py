"""A seat's view as text, for a language model: python examples/text_agent.py"""

from cluedo_agents import make_agent
from cluedo_env import Game, IllegalActionError, Rules, view_as_text


class TextAgent:
    """`complete` is any function from a prompt to a reply."""

    def __init__(self, complete):
        self.complete = complete

    def act(self, view):
        prompt = view_as_text(view, last=20) + "\nReply with one legal action and nothing else."
        for _ in range(3):
            reply = self.complete(prompt)
            try:
                if (action := view.action(reply)) in view.legal_actions():
                    return action
            except IllegalActionError as error:
                prompt += f"\n{error}"
            prompt += f"\n{reply!r} is not legal. Try again."
        return view.legal_actions()[0]


def first_listed(prompt):
    """Stands in for a model: it replies with the first action that the prompt lists."""
    return prompt.split("Your legal actions: ")[1].splitlines()[0].split(";")[0]


if __name__ == "__main__":
    game = Game(Rules(players=3), seed=0)
    seats = [TextAgent(first_listed), make_agent("logician"), make_agent("gambler")]
    while not game.is_over:
        view = game.view(game.to_move)
        if view.seat == 0:
            last_seen = view
        game.apply(seats[view.seat].act(view))
    print(view_as_text(last_seen, last=20))
    print(f"The game ended {game.outcome}; the winner is seat {game.winner}.")
