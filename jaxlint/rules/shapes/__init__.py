"""Ranks, sizes and dtypes."""
