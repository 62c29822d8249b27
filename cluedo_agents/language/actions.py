"""Reading a model's reply as an action. Its wording may vary, but a reply that could mean two things is refused."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cluedo_agents.language.chat import UnreadableReplyError, conclusion
from cluedo_env import CluedoError, View
from cluedo_env.errors import brief

_VERBS = {
    **{kind: kind for kind in ("roll", "stay", "pass", "suggest", "show", "peek", "ask", "name", "send", "accuse")},
    **dict.fromkeys(("move", "go", "walk", "enter", "head"), "move"),
    **{"reveal": "show", "look": "peek", "end": "pass", "suggestion": "suggest", "accusation": "accuse"},
}
_VERB = "|".join(_VERBS)
_LEAD_IN = (
    "i|i'll|i'd|i'm|we|we'll|let's|let|me|am|will|shall|should|must|would like|want|choose|decide|have decided|going|"
    "to|now|so|then|just|therefore|thus|ok|okay|sure|make|an?|my|the|best|next|(?:move|action|choice|answer) is"
)
_PADDING = re.compile(
    r"\b(?:to|into|at|on|of|for a|from|that|it|was|is|did|by|using|my|the|two|dice|die|turn|here|put|again|now|please|"
    r"card|pawn|square|position|suspect|weapon|room(?=\s*[:=])|(?:secret )?passage|via|through|face-down)\b|[:=]"
)
_LONGEST_SENTENCE = 400
_CHANGES_MIND = "the reply seems to change its mind after giving an action"

_LABEL = re.compile(
    r"(?:^|[.!{,]|\bso\b)[^\w\n]{0,9}"
    r"(?:(?:(?:my|the|chosen|final|next|best)[ _]){0,2}"
    # `move` is a label in {"move": "roll"}, and a verb in {"move": "kitchen"}.
    rf"(?:action|answer|decision|choice|command|move(?=\W{{1,9}}(?:{_VERB})\b))[\"' ]{{0,3}}[:=]\s*)+([^\n]*)",
    re.MULTILINE,
)
_TAGGED = re.compile(r"<(?:answer|action)>([^<]*)</\w+>|\\boxed\{(?:\\text\w*\{)?([^{}]*)\}+")
_ABBREVIATION = re.compile(r"\b(mr|mrs|ms|dr|prof|col|rev|sgt|mme)\.")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s")
_COMMAND = re.compile(rf"(?:(?:{_LEAD_IN})\b[\s,:]*)*({_VERB})\b(.*)")
_OWN_CLAUSE = re.compile(r"(?:[,;:]|\b(?:so|therefore|thus)) (?=(?:i|let's)\b)")
_REASON = re.compile(r"\b(?:because|since|so that|in order to)\b|\bto (?:see|learn|test|check|find|get|gather)\b| - ")
_REMARK = re.compile(rf"\((?![^()]*\b(?:no|not|{_VERB})\b)[^()]*\)\W*$")
_HEDGE = re.compile(r"\b(?:if|unless|either|or|whether|maybe|perhaps|could|might)\b|\?")
_RETRACTION = re.compile(
    r"\b(?:actually|wait(?=[,.!])|instead(?! of)|alternatively|correction|second thought|scratch that)\b"
    r"|^\W{0,9}(?:or\b|maybe\b|perhaps\b|no[,.!])",
    re.MULTILINE,
)
# A command that is not marked as the answer is overturned more easily: by any doubt, or any talk of another.
_DOUBT = re.compile(rf"{_RETRACTION.pattern}|\b(?:but|however|rather|better|worse|bad|risky|mistake)\b", re.MULTILINE)
_MENTION = re.compile(r"\b(roll|stay|pass|suggest|show|peek|send|accus|mov)(?:e|ing)?\b")
_SEAT = re.compile(r"\b(?:seat|player)[ _#]*\d\b")


class _Command(NamedTuple):
    kind: str | None  # None where only the objects are given, as in `ACTION: rope`
    objects: str


def read_action(view: View, reply: str) -> int:
    """Find the legal action that a model's reply settles on.

    Besides `ACTION: roll`, it reads Markdown, JSON, `<answer>` tags, boxed answers, and a last sentence such as "So I
    suggest Mrs. White with the revolver in the Kitchen." A card's name alone will do when a card is to be shown.
    Reasoning in `<think>` tags or the like, or before `Final answer:`, is ignored.

    Args:
        view: The view that the prompt was made from.
        reply: The model's whole text.

    Returns:
        A full action.

    Raises:
        UnreadableReplyError: If the reply names no legal action, or several, or casts doubt on its own. The message
            says what was wrong, in words that can be sent to the model.
    """
    legal, text = view.legal_actions(), _plain(conclusion(reply))
    *earlier, last = _labelled(text) or _in_prose(text)
    action = _action(view, last, legal)
    for command in set(earlier):
        try:
            other = _action(view, command, legal)
        except UnreadableReplyError:
            continue  # mere talk, such as `Let me look at the history.`
        if other != action:
            raise UnreadableReplyError("the reply gives more than one action")
    return action


def _plain(text: str) -> str:
    text = _TAGGED.sub(lambda found: f"\naction: {found[1] or found[2] or ''}\n", text.casefold())
    text = re.sub(r"```\w*|[*`\\$]", "", text.replace("\u2019", "'").replace("\r", "\n"))
    return _ABBREVIATION.sub(r"\1", re.sub(r" ?[\u2013\u2014] ?", " - ", text))


def _bare(sentence: str) -> str:
    """Without the bullets, quotes and punctuation around it. A question mark means something, and stays."""
    return " ".join(sentence.split()).strip(" \"'\u201c\u201d\u2018#>-+_.,;:!<[]{}")


def _as_command(sentence: str) -> _Command | None:
    found = _COMMAND.fullmatch(_bare(re.sub('["\u201c\u201d]', "", sentence)))
    if found is None or _HEDGE.search(objects := _REASON.split(found[2])[0]):
        return None
    return _Command(_VERBS[found[1]], _bare(objects))


def _labelled(text: str) -> list[_Command]:
    """What the reply marks as its answer, as it is asked to."""
    commands, end = [], len(text)
    for label in _LABEL.finditer(text):
        if quoted := re.match(r"([\"'])([^\"']*)\1\s*(?:[,}]|$)", label[1]):  # a field of a JSON object
            answer, end = quoted[2], label.start(1) + quoted.end()
        else:
            answer = _SENTENCE_END.split(label[1])[0]
            end = label.start(1) + len(answer)
        if len(answer) > _LONGEST_SENTENCE:
            answer = ""
        commands.append(_as_command(answer) or _Command(None, _bare(answer)))
    if _RETRACTION.search(text[end:]):
        raise UnreadableReplyError(_CHANGES_MIND)
    return commands


def _in_prose(text: str) -> list[_Command]:
    """The sentences that are a command and nothing else, such as `So I will roll the dice.`"""
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if _bare(sentence)]
    commands, last = [], 0
    for index, sentence in enumerate(sentences):
        if len(sentence) <= _LONGEST_SENTENCE:
            *reasons, clause = _OWN_CLAUSE.split(sentence)
            if not any(map(_HEDGE.search, reasons)) and (command := _as_command(sentence) or _as_command(clause)):
                commands.append(command)
                last = index
    if commands:
        after = "\n".join(sentences[last + 1 :])
        if _DOUBT.search(after) or any(not str(commands[-1].kind).startswith(verb) for verb in _MENTION.findall(after)):
            raise UnreadableReplyError(_CHANGES_MIND)
        return commands
    if len(sentences) == 1 and len(sentences[0]) <= _LONGEST_SENTENCE:
        return [_Command(None, _bare(sentences[0]))]
    raise UnreadableReplyError("the reply gives no action")


def _action(view: View, command: _Command, legal: Sequence[int]) -> int:
    table = view.rules.action_table
    kinds = {table[number].kind for number in legal}
    kind = command.kind
    if kind is None:
        # Objects alone will do where there is only one thing to do with them.
        if len(kinds) > 1 or not command.objects or _HEDGE.search(command.objects):
            raise UnreadableReplyError("the reply gives no action")
        (kind,) = kinds
    if ("declare" if kind == "accuse" and "declare" in kinds else kind) not in kinds:
        raise UnreadableReplyError(f"you cannot {kind} now")
    try:
        action = _with_objects(view, kind, command.objects, declares="declare" in kinds)
    except CluedoError as error:
        # The engine's advice holds an example or a near miss, which would put a move into the model's mouth.
        problem = f"{brief(command.objects)} is not what {kind} takes" if command.kind else "the reply gives no action"
        raise error if isinstance(error, UnreadableReplyError) else UnreadableReplyError(problem) from None
    if action not in legal:
        raise UnreadableReplyError(f"{view.describe(action)} is not legal now")
    return action


def _with_objects(view: View, kind: str, objects: str, declares: bool) -> int:
    """The words as they stand come first, since a user's edition may have a card called `pawn`."""
    unpadded = _PADDING.sub(" ", objects)
    for words in (objects, unpadded):
        try:
            return _exact_action(view, kind, words, declares)
        except UnreadableReplyError:
            raise
        except CluedoError:
            continue
    return _exact_action(view, kind, _REMARK.sub("", unpadded), declares)


def _exact_action(view: View, kind: str, objects: str, declares: bool) -> int:
    edition = view.rules.card_set
    if kind == "ask" and (seat := re.fullmatch(r"\s*(?:seat|player)?[ _#]*(\d)\s*", objects)):
        objects = dict(enumerate(view.characters)).get(int(seat[1]), objects)  # the engine asks a seat by its pawn
    elif kind == "show":
        objects = _SEAT.sub("", objects)
    elif kind == "accuse" and declares:
        # The cards belong to the next decision. They are checked, so that `accuse nobody` is no accusation.
        if objects.strip():
            edition.one_of_each(edition.cards_in(objects), "an accusation")
        objects = ""
    elif kind in ("suggest", "stay") and view.rules.floor_plan:
        here = view.places[view.characters[view.seat]]
        cards = [edition.cards[card] for card in edition.cards_in(objects)]
        if any(card in edition.rooms and card != here for card in cards):
            raise UnreadableReplyError(f"you are in {here}, and can name no other room")
        objects = ", ".join(card for card in cards if card != here)
    return view.action(f"{kind} {objects}")
