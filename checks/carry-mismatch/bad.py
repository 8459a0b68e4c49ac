import jax
import jax.numpy as jnp


def total(rows):
    def add(carry, row):
        return carry + row, None

    return jax.lax.scan(add, 0.0, rows)[0]  # expect: JAX351


def main():
    return total(jnp.ones((4, 3)))
