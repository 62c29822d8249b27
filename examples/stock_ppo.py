"""Stock MaskablePPO on Cluedo: python examples/stock_ppo.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from cluedo_agents import CardPolicy, make_sb3_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
env = make_sb3_env(128, seed=0, shaping=True)
# "MlpPolicy" works too, and learns more slowly.
model = MaskablePPO(CardPolicy, env, n_steps=32, batch_size=1024, n_epochs=2, gamma=1.0, learning_rate=2e-3)
model.learn(steps)

fresh = make_sb3_env(128, seed=1)
print(f"win rate: {evaluate_policy(model, fresh, n_eval_episodes=1024, warn=False)[0]:.3f} in 1,024 games")
