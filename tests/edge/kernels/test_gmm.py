import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from biostation.edge.kernels.gmm import SHORTLIST, Mixture


def slow_densities(frames, weights, means, variances):
    return np.log(weights) - ((frames[:, None] - means) ** 2 / variances + np.log(variances)).sum(axis=2) / 2


def problem(components, axes, frames):
    random = np.random.default_rng(components)
    shape = (components, axes)
    model = random.dirichlet(np.full(components, 5)), random.normal(size=shape), random.uniform(0.5, 2, shape)
    return model, random.normal(0, 1.5, (frames, axes)), random.normal(0, 0.2, (3, *shape))


@pytest.mark.parametrize("sizes", [(SHORTLIST, 3, 1), (64, 73, 37), (256, 60, 100)])
def test_ratios_agree_with_the_sum_over_all_components(sizes):
    (weights, means, variances), frames, offsets = problem(*sizes)
    background = logsumexp(slow_densities(frames, weights, means, variances), axis=1)
    expected = [
        logsumexp(slow_densities(frames, weights, means + shift * np.sqrt(variances), variances), axis=1) - background
        for shift in offsets
    ]
    errors = np.abs(Mixture(weights, means, variances).log_likelihood_ratios(frames, offsets) - expected)
    assert np.median(errors) < 0.01


def test_statistics_agree_with_the_oracle():
    (weights, means, variances), frames, _ = problem(16, 9, 50)
    shares = softmax(slow_densities(frames, weights, means, variances) / 2, axis=1)
    counts, sums = Mixture(weights, means, variances).statistics(frames, temperature=2)
    np.testing.assert_allclose(counts, shares.sum(axis=0), atol=1e-4)
    deviations = (frames[:, None] - means) / np.sqrt(variances)
    np.testing.assert_allclose(sums, (shares[:, :, None] * deviations).sum(axis=0), atol=1e-3)


def test_frames_far_from_every_component_stay_finite():
    model, frames, offsets = problem(16, 9, 50)
    assert np.isfinite(Mixture(*model).log_likelihood_ratios(frames * 1e5, offsets)).all()


def test_bad_arrays_never_reach_the_kernels():
    (weights, means, variances), frames, offsets = problem(16, 9, 50)
    mixture = Mixture(weights, means, variances)
    for arguments in [(frames[:, 1:], offsets), (frames, offsets[:, 1:]), (frames * np.nan, offsets)]:
        with pytest.raises(ValueError, match="expected"):
            mixture.log_likelihood_ratios(*arguments)
    with pytest.raises(ValueError, match="positive"):
        Mixture(weights, means, variances * 0)
