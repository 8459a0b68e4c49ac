import jax.numpy as jnp


def error(weights, batch, targets):
    predictions = batch @ weights
    return jnp.mean((predictions - targets) ** 2)  # expect: JAX654


def main():
    return error(jnp.ones((1, 1)), jnp.arange(2.0).reshape(2, 1), jnp.arange(2.0))
