"""What one seat knows: evidence, exact beliefs, sampling and the observation."""
