"""Marks machine-learning exercises."""
