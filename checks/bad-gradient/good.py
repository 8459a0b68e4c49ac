import jax
import jax.numpy as jnp


def slope(weights):
    return jax.grad(lambda w: jnp.sum(w**2))(weights)


def main():
    return slope(jnp.ones(3))
