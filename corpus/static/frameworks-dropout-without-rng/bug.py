import flax.linen as nn
import jax
import jax.numpy as jnp


class ChurnNet(nn.Module):
    @nn.compact
    def __call__(self, x, training):
        x = nn.relu(nn.Dense(16)(x))
        x = nn.Dropout(0.3, deterministic=not training)(x)
        return nn.Dense(1)(x)[:, 0]


@jax.jit
def churn_grads(params, usage, left, key):
    def objective(p):
        logits = ChurnNet().apply({"params": p}, usage, training=True)  # expect: frameworks
        return jnp.mean((nn.sigmoid(logits) - left) ** 2)

    return jax.grad(objective)(params)


def main():
    init_key, step_key = jax.random.split(jax.random.key(0))
    usage = jnp.ones((12, 7))
    params = ChurnNet().init(init_key, usage, training=False)["params"]
    return churn_grads(params, usage, jnp.zeros(12), step_key)
