import jax
import jax.numpy as jnp


def project(weights, batch):
    return jax.vmap(jnp.dot)(weights, batch)  # expect: JAX355


def main():
    return project(jnp.ones(3), jnp.ones((8, 3)))
