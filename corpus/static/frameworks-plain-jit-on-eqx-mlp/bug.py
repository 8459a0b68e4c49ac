import equinox as eqx
import jax
import jax.numpy as jnp


@jax.jit  # expect: frameworks
@jax.grad
def yield_slope(net, soil, harvest):
    forecast = jax.vmap(net)(soil)
    return jnp.mean(jnp.abs(forecast - harvest))


def main():
    net = eqx.nn.MLP(5, 2, 16, 2, key=jax.random.key(1))
    soil = jnp.ones((20, 5))
    harvest = jnp.zeros((20, 2))
    return yield_slope(net, soil, harvest)  # expect: frameworks
