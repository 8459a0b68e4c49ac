import jax.numpy as jnp


def predict(weights, batch):
    return batch @ weights


def main():
    return predict(jnp.ones((3, 2)), jnp.ones((8, 3)))
