"""A game as a GIF."""

import io
import textwrap
from collections.abc import Callable
from functools import partial

from PIL import Image, ImageDraw

from cluedo_agents.play.replay import all_happenings
from cluedo_agents.play.saved import SavedGame, positions
from cluedo_agents.play.words import Teller
from cluedo_env import CluedoError
from cluedo_env.render.artwork import INK, PAPER
from cluedo_env.render.picture import draw_game, font

MAX_FRAMES = 1000
_LETTERS, _LINE, _MARGIN = 15, 19, 10


def wrap(caption: str, width: int) -> list[str]:
    """The longest lines that all fit the width, in pixels."""
    for letters in range(width // 5, 1, -1):
        lines = textwrap.wrap(caption, letters)
        if all(font(_LETTERS).getlength(line) <= width for line in lines):
            break
    return lines


def replay_gif(saved: SavedGame, language: str, on_step: Callable[[int], None] = lambda _: None) -> bytes:
    """Draw a game as a GIF, with a frame and a caption for each step."""
    finished = saved.game
    events, last = all_happenings(finished), finished.view(0)
    teller = Teller(last, language)
    captions = [teller.say("dealt"), *(line["text"] for line in teller.story(events, saved.stood_in_at))]
    draw = partial(draw_game, language=language, names=teller.seats)
    if len(captions) > MAX_FRAMES:
        raise CluedoError(
            f"the game has {len(captions):,} steps and a GIF takes at most {MAX_FRAMES:,}; leave out --gif"
        )
    width, height = draw(last, last.places, None, ()).size
    wrapped = [wrap(caption, width - 2 * _MARGIN) for caption in captions]
    size = width, height + _LINE * max(map(len, wrapped)) + _MARGIN

    # One palette for all frames, so that only what changes is stored. Each question may bring colours of its own.
    questions = {event.cards[0]: event for event in events if len(event.cards) == 3}
    samples = Image.new("RGB", (width, height * (len(questions) + 1)))
    for index, sample in enumerate([None, *questions.values()]):
        samples.paste(draw(last, last.places, sample, ()), (0, height * index))
    palette = samples.quantize(255, Image.Quantize.MAXCOVERAGE)

    frames, question = [], None
    for step, (game, event) in enumerate(zip(positions(finished), [None, *events], strict=True)):
        view, question = game.view(0), event if event and len(event.cards) == 3 else question
        frame = Image.new("RGB", size, PAPER)
        frame.paste(draw(view, view.places, question, view.out))
        for number, line in enumerate(wrapped[step]):
            ImageDraw.Draw(frame).text((_MARGIN, height + _LINE * number), line, INK, font(_LETTERS))
        frames.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
        on_step(step)
    durations = [400 + 14 * len(caption) for caption in captions[:-1]] + [4000]
    picture = io.BytesIO()
    frames[0].save(picture, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return picture.getvalue()
