import jax.numpy as jnp


def rectify(signal):
    return jnp.where(signal != 0, signal, -signal)


def main():
    return rectify(jnp.ones(3))
