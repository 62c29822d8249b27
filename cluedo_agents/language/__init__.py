"""Language models as players: one text protocol, and the means to put it to a model."""

from cluedo_agents.language.actions import read_action
from cluedo_agents.language.agent import LanguageAgent
from cluedo_agents.language.chat import Reply, UnreadableReplyError
from cluedo_agents.language.prompts import PROTOCOL, move_prompt

__all__ = ["PROTOCOL", "LanguageAgent", "Reply", "UnreadableReplyError", "move_prompt", "read_action"]
