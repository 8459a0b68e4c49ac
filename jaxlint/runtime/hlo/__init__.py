"""Reads the text of XLA's compiled programs. Nothing here imports jax."""
