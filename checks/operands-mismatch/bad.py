import jax
import jax.numpy as jnp


def double(start, times):
    return jax.lax.fori_loop(0, times, lambda value: 2 * value, start)  # expect: JAX354


def main():
    return double(jnp.ones(3), 4)
