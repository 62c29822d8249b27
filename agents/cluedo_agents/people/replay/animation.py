"""A game as a GIF."""

import io
import textwrap

from PIL import Image, ImageDraw

from cluedo_agents.people.replay.steps import positions, whole_story
from cluedo_env import CluedoError, Game
from cluedo_env.render.artwork import INK, PAPER
from cluedo_env.render.picture import draw_board, font, plain_letters

MAX_FRAMES = 1000
_CAPTION = 62


def replay_gif(finished: Game, language: str) -> bytes:
    lines = ["The cards are dealt.", *whole_story(finished, language)]
    if len(lines) > MAX_FRAMES:
        raise CluedoError(f"the game has {len(lines):,} steps and a GIF takes at most {MAX_FRAMES:,}; leave out --gif")
    frames: list[Image.Image] = []
    for game, line in zip(positions(finished), lines, strict=True):
        board = draw_board(game.rules, game.view(0).places, language)
        frame = Image.new("RGB", (board.width, board.height + _CAPTION), PAPER)
        frame.paste(board)
        caption = textwrap.fill(plain_letters(line), board.width // 8)
        ImageDraw.Draw(frame).text((10, board.height + 2), caption, INK, font(15))
        # One palette for all frames, so that only what changes is stored.
        frames.append(
            frame.quantize(palette=frames[0], dither=Image.Dither.NONE)
            if frames
            else frame.quantize(255, Image.Quantize.MAXCOVERAGE)
        )
    durations = [400 + 14 * len(line) for line in lines[:-1]] + [4000]
    picture = io.BytesIO()
    frames[0].save(picture, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return picture.getvalue()
