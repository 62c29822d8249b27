"""Training by self-play and against a league. It needs the `train` extra.

To follow one update, read trainer.py (the loop), rollout.py (playing), buffer.py (advantages), learner.py (gradient
steps) and algorithms/ppo.py (the loss).
"""
