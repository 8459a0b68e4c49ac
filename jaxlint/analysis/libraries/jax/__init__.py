"""Models of JAX itself."""
