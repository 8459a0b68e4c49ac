import jax.numpy as jnp


def predict(weights, batch):
    return weights @ batch  # expect: JAX651


def main():
    return predict(jnp.ones((3, 2)), jnp.ones((8, 3)))
