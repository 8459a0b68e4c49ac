"""What Flax, Haiku, Equinox and Optax demand of the code that uses them."""
