"""The static half: an abstract interpreter that turns source into events."""
