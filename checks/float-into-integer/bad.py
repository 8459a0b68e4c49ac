import jax.numpy as jnp


def weights():
    return jnp.array([1, 1]).at[0].set(0.5)  # expect: JAX655


def main():
    return weights()
