import haiku as hk
import jax
import jax.numpy as jnp


class TideModel:
    def __init__(self, width):
        self.encoder = hk.nets.MLP([width, width])  # expect: frameworks
        self.head = hk.Linear(1)

    def __call__(self, gauges):
        return self.head(self.encoder(gauges))


def build_model(config):
    return TideModel(config["width"])


def main():
    config = {"width": 8}
    model = build_model(config)  # expect: frameworks
    forward = hk.transform(lambda gauges: model(gauges))
    return forward.init(jax.random.key(0), jnp.ones((2, 5)))
