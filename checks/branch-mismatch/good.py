import jax
import jax.numpy as jnp


def gate(is_open, signal):
    return jax.lax.cond(is_open, lambda: signal, lambda: jnp.zeros_like(signal))


def main():
    return gate(True, jnp.ones(3))
