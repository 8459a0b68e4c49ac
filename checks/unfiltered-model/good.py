import equinox as eqx
import jax
import jax.numpy as jnp


def main():
    model = eqx.nn.MLP(3, 1, 4, 1, key=jax.random.key(0))
    grads = eqx.filter_grad(lambda model: model(jnp.ones(3)).sum())(model)
    return grads.layers[-1].bias
