"""Decisions: each module says when one kind of fault has happened, and emits its event."""
