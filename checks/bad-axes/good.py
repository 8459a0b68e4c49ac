import jax
import jax.numpy as jnp


def project(weights, batch):
    return jax.vmap(jnp.dot, in_axes=(None, 0))(weights, batch)


def main():
    return project(jnp.ones(3), jnp.ones((8, 3)))
