import jax
import jax.numpy as jnp


def double(start, times):
    return jax.lax.fori_loop(0, times, lambda _, value: 2 * value, start)


def main():
    return double(jnp.ones(3), 4)
