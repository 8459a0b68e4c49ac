import jax
import jax.numpy as jnp


@jax.tree_util.register_pytree_node_class
class Scale:
    def __init__(self, factors):
        self.factors = factors

    def tree_flatten(self):
        return (), (self.factors,)

    @classmethod
    def tree_unflatten(cls, static, children):
        return cls(*static, *children)


@jax.jit
def apply(scale, x):
    return scale.factors * x


def sweep(x):
    return [apply(Scale(jnp.full(3, factor)), x) for factor in (1.0, 2.0)]  # expect: JAX359


def main():
    return sweep(jnp.ones(3))
