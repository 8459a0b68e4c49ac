"""Names and keywords that JAX, Flax and Optax have removed or deprecated."""
