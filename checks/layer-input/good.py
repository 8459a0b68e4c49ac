import equinox as eqx
import jax
import jax.numpy as jnp


def embed(key, batch):
    layer = eqx.nn.Linear(3, 5, key=key)
    return jax.vmap(layer)(batch)


def main():
    return embed(jax.random.key(0), jnp.ones((8, 3)))
