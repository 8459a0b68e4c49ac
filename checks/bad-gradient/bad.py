import jax
import jax.numpy as jnp


def slope(weights):
    return jax.grad(lambda w: w**2)(weights)  # expect: JAX356


def main():
    return slope(jnp.ones(3))
