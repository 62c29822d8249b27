"""The neural networks, and the checkpoints that store them. They need PyTorch."""
