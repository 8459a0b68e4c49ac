import haiku as hk
import jax
import jax.numpy as jnp


def main():
    net = hk.transform(lambda x: hk.Linear(4)(x))
    return len(net.init(jax.random.key(0), jnp.ones(3)))
