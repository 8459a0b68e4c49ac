import jax
import jax.numpy as jnp


def gate(is_open, signal):
    return jax.lax.cond(is_open, lambda: signal, lambda: 0.0)  # expect: JAX352


def main():
    return gate(True, jnp.ones(3))
