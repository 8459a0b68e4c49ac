import jax
import jax.numpy as jnp


def descend(weight, bias):
    params = {"weight": weight, "bias": bias}
    steps = {"weight": 0.1 * weight}
    return jax.tree.map(jnp.subtract, params, steps)  # expect: JAX358


def main():
    return descend(jnp.ones(3), jnp.ones(()))
