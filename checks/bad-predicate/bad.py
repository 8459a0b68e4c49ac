import jax
import jax.numpy as jnp


def rectify(signal):
    return jax.lax.cond(signal != 0, lambda: signal, lambda: -signal)  # expect: JAX353


def main():
    return rectify(jnp.ones(3))
