"""The settings of gambler-v1 by the number of players, from benchmarks/tune_gambler.py. They never change."""

_TABLE = {
    #   2, 3, 4, 5 and 6 players
    "threshold": (0.71, 0.41, 0.37, 0.33, 0.32),
    "alarm": (0.36, 0.48, 0.24, 0.35, 0.53),
    "solitude": (0.81, 0.35, 0.3, 0.29, 0.17),
    "pace": (8.61, 8.93, 7.96, 7.48, 6.08),
    "pull": (0.2, 0.59, 0.55, 0.47, 0.52),
    "rush": (0.62, 1.1, 0.68, 0.77, 0.94),
    "eagerness": (0.91, 1.32, 1.12, 1.11, 1.18),
    "drag": (0.05, 0.29, 0.2, -0.01, 0.01),
    "gift": (0.09, -0.02, 0.05, 0.12, 0.08),
    "secrecy": (0.07, 0.06, 0.03, 0.03, 0.06),
    "rooms": (0.24, 0.21, -0.17, -0.18, 0.09),
    "doubt": (0.06, 0.03, 0.08, 0.02, 0.07),
    "patience": (0.87, 1.25, 1.5, 1.0, 1.45),
}
GAMBLER = {players: {name: row[players - 2] for name, row in _TABLE.items()} for players in range(2, 7)}
