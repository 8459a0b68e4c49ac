import flax.linen as nn
import jax
import jax.numpy as jnp


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.BatchNorm(use_running_average=False)(x)


def main():
    x = jnp.ones((2, 3))
    variables = Net().init(jax.random.key(0), x)
    output, _ = Net().apply(variables, x, mutable=["batch_stats"])
    return jnp.mean(output)
