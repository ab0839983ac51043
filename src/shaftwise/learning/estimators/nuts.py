"""Draws from the posterior of Bayesian logistic regression. Needs the extra `deep`."""

from typing import Any

import jax
import numpy as np
import optax
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer import MCMC, NUTS

from shaftwise.core.arrays import Floats, Integers


def sample_posterior(
    design: Floats,
    target: Integers,
    peak: Floats,
    spread: Floats,
    chains: int,
    draws: int,
    warmup: int,
    seed: int,
) -> tuple[Floats, dict[str, float]]:
    """`[chains × draws, columns, classes]`, and how well the chains mixed.

    The chains move in z, where weights = peak + spread × z. The change is linear, so the posterior is the same,
    but it is nearly round in z and a draw takes few steps.
    """

    def weights_at(position: Any) -> Any:
        shift = (position @ spread.T).reshape(*position.shape[:-1], *peak.T.shape)
        return shift.swapaxes(-1, -2) + peak

    def potential(position: jax.Array) -> jax.Array:
        weights = weights_at(position)
        misfit = optax.softmax_cross_entropy_with_integer_labels(jax.numpy.asarray(design) @ weights, target)
        return misfit.sum() + (weights**2).sum() / 2

    # A potential rather than a NumPyro model, whose stack of handlers all threads share.
    sampler = MCMC(
        NUTS(potential_fn=potential, adapt_mass_matrix=False),
        num_warmup=warmup,
        num_samples=draws,
        num_chains=chains,
        chain_method="vectorized",
        progress_bar=False,
    )
    starts = np.random.default_rng(seed).normal(size=(chains, peak.size)).astype(np.float32)
    sampler.run(jax.random.key(seed), init_params=starts if chains > 1 else starts[0])
    weights = weights_at(np.asarray(sampler.get_samples(group_by_chain=True), dtype=np.float64))
    sizes = effective_sample_size(weights)
    diagnostics = {
        "worst_r_hat": float(split_gelman_rubin(weights).max()),
        "least_ess": float(sizes.min()),
        "worst_mcse": float((weights.std(axis=(0, 1)) / np.sqrt(np.abs(sizes))).max()),
        "divergences": int(sampler.get_extra_fields()["diverging"].sum()),
    }
    return weights.reshape(-1, *peak.shape), diagnostics
