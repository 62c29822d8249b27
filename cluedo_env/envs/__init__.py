"""Adapters for Gymnasium, PettingZoo and OpenSpiel."""

import gymnasium

V1_KEYWORDS = {"actions": "compact"}
"""The defaults in which `Cluedo-v1` differs from `Cluedo-v0`.

With full actions a beginner names the right envelope too seldom to learn anything. Shaping would help further, but then
the mean return would not be the win rate.
"""


def register() -> None:
    for name, keywords in (("Cluedo-v0", {}), ("Cluedo-v1", V1_KEYWORDS)):
        gymnasium.register(
            name,
            entry_point="cluedo_env.envs.single:CluedoEnv",
            vector_entry_point="cluedo_env.envs.vector:CluedoVectorEnv",
            kwargs=dict(keywords),
        )
