"""Uses of what JAX, Flax and Optax have removed or deprecated. These are read from syntax, not evaluated."""
