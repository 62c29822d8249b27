"""For those who run many games: batches, the agents at their seats, seeds and threads."""

from cluedo_env.batch.agents import (
    CompiledAgent,
    call_batched,
    encoding_of,
    find_agent,
    is_batched,
    reraise_if_stopping,
    takes_context,
    wants_padded_events,
)
from cluedo_env.batch.batch import NO_SCRIPT, Batch
from cluedo_env.batch.core import BatchCore
from cluedo_env.batch.kernels import BatchArrays, draw_fractions, sight_of
from cluedo_env.batch.lineup import Opponents
from cluedo_env.batch.records import FINISHED
from cluedo_env.batch.shaping import SHAPING_SCALE
from cluedo_env.batch.threads import MAX_THREADS, core_count
from cluedo_env.envs.episodes import ADJUSTABLE, KEYWORDS
from cluedo_env.envs.vector import CluedoVectorEnv
from cluedo_env.rules.chance import derive_seed

__all__ = [
    "ADJUSTABLE",
    "FINISHED",
    "KEYWORDS",
    "MAX_THREADS",
    "NO_SCRIPT",
    "SHAPING_SCALE",
    "Batch",
    "BatchArrays",
    "BatchCore",
    "CluedoVectorEnv",
    "CompiledAgent",
    "Opponents",
    "call_batched",
    "core_count",
    "derive_seed",
    "draw_fractions",
    "encoding_of",
    "find_agent",
    "is_batched",
    "reraise_if_stopping",
    "sight_of",
    "takes_context",
    "wants_padded_events",
]
