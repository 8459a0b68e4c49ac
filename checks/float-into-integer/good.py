import jax.numpy as jnp


def weights():
    return jnp.array([1.0, 1.0]).at[0].set(0.5)


def main():
    return weights()
