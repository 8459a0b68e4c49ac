import jax.numpy as jnp
import optax


def main():
    params = jnp.ones(2)
    optimiser = optax.adamw(0.5, weight_decay=1.0)
    updates, _ = optimiser.update(jnp.zeros(2), optimiser.init(params), params)
    return optax.apply_updates(params, updates)
