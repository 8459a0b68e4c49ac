import jax
import jax.numpy as jnp


@jax.custom_vjp
def clip_gradient(x):
    return x


clip_gradient.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))


def main():
    return jax.grad(clip_gradient)(2.0)
