"""The distributions of Distrax, NumPyro and TensorFlow Probability, which draw from the key that they get."""

from __future__ import annotations

from jaxlint.analysis.detect.demands import computed
from jaxlint.analysis.detect.keys.ledger import consume
from jaxlint.analysis.libraries.registry import method, model
from jaxlint.analysis.machine.call import Call
from jaxlint.analysis.values.base import Data, Opaque, Tuple, Value

_COMMON = (
    "Bernoulli Beta Categorical Dirichlet Gamma Gumbel Laplace Logistic MixtureSameFamily Normal Uniform"
)
_AS_IN_TFP = "MultivariateNormalDiag MultivariateNormalFullCovariance OneHotCategorical"
_UNLIKE_DISTRAX = "Exponential LogNormal Poisson StudentT TruncatedNormal"


class Distribution(Opaque):
    """Any distribution over arrays."""


@model("distrax", f"{_COMMON} {_AS_IN_TFP} MultivariateNormalTri")
@model("numpyro.distributions", f"{_COMMON} {_UNLIKE_DISTRAX} MultivariateNormal")
@model("tensorflow_probability.substrates.jax.distributions", f"{_COMMON} {_AS_IN_TFP} {_UNLIKE_DISTRAX}")
def _distribution(call: Call) -> Value:
    return Distribution()


@method(Distribution, "sample sample_and_log_prob")
def _sample(call: Call) -> Value:
    # NumPyro takes the key first, and the others as `seed`.
    key = call.keywords.get("seed") or call.get(1, "key")
    consume(key, "draw", call)
    sample = Data("array", computed(call.passing(call.args[1:])))
    return sample if call.short_name == "sample" else Tuple((sample, sample))
