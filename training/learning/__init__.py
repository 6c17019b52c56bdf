"""Gradient descent: the models, their gradients, Adam and checkpoints."""
