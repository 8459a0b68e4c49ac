"""Ranks, sizes and dtypes: applying the table of operations, and reporting what it refuses."""
