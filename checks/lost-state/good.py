import jax.numpy as jnp
import optax


def main():
    optimiser = optax.adagrad(1.0, initial_accumulator_value=0.0, eps=0.0)
    state = optimiser.init(jnp.zeros(()))
    for gradient in jnp.array([4.0, 3.0]):
        updates, state = optimiser.update(gradient, state)
    return round(float(updates), 2)
