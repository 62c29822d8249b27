"""What a learner sees and chooses from: observations, events and action spaces."""
