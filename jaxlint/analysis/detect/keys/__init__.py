"""When a PRNG key has been used more than once."""
