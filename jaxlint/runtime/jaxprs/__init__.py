"""Reads traced programs."""
