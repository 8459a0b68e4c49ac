import functools

import diffrax
import haiku as hk
import jax
import jax.numpy as jnp


def cooling(t, heat, args):
    return hk.nets.MLP([8, 3])(heat)


def main():
    field = hk.without_apply_rng(hk.transform(cooling))
    start = jnp.array([1.0, 0.5, 0.2])
    params = field.init(jax.random.key(0), 0.0, start, None)
    term = diffrax.ODETerm(field)  # expect: frameworks
    return params, diffrax.diffeqsolve(term, diffrax.Euler(), 0.0, 1.0, 0.25, start).ys  # expect: frameworks
