import jax
import jax.numpy as jnp


def descend(weight, bias):
    params = {"weight": weight, "bias": bias}
    steps = {"weight": 0.1 * weight, "bias": 0.1 * bias}
    return jax.tree.map(jnp.subtract, params, steps)


def main():
    return descend(jnp.ones(3), jnp.ones(()))
