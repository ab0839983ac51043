import jax
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax
from sklearn.utils.estimator_checks import check_estimator

from shaftwise.learning.estimators import build_estimator, recurrent
from shaftwise.learning.estimators.sequences import sequence_layout


def test_the_posterior_is_that_found_by_quadrature():
    """So few rows leave it skewed: its mean is not its peak."""
    x, labels = np.array([-3.0, -2, -1, 1, 2, 4]), np.array([0, 0, 0, 1, 1, 1])
    # The differences between the two classes' weights, and between their biases, have a prior variance of 2.
    grid = np.stack(np.meshgrid(*[np.linspace(-8, 8, 321)] * 2)).reshape(2, -1)
    fits = log_expit((2 * labels - 1)[:, None] * (x[:, None] * grid[0] + grid[1])).sum(axis=0)
    density = np.exp(fits - (grid**2).sum(axis=0) / 4)
    mean = np.average(grid, axis=1, weights=density)
    assert mean[0] - grid[0, density.argmax()] > 0.25

    settings = {"sample": True, "members": 4000, "random_state": 0}
    model = build_estimator("bayesian-logistic", settings, classifies=True).fit(x[:, None], labels)
    draws = model.weights_ @ [-1, 1]
    np.testing.assert_allclose(draws.mean(axis=0), mean, atol=0.07)
    np.testing.assert_allclose(np.cov(draws.T), np.cov(grid, aweights=density), atol=0.1)
    assert model.diagnostics_["worst_r_hat"] < 1.01
    assert model.diagnostics_["least_ess"] > 1000
    assert 0 < model.diagnostics_["worst_mcse"] < 0.03
    assert model.diagnostics_["divergences"] == 0


@pytest.mark.parametrize("classes", [2, 3])
def test_without_sampling_the_weights_are_the_peak_of_the_posterior(classes):
    labels = np.arange(20) % classes
    rows = np.random.default_rng(0).normal(labels[:, None], size=(20, 2))

    def surprise(flat):
        weights = flat.reshape(3, classes)
        return flat @ flat / 2 - log_softmax(rows @ weights[:2] + weights[2], axis=1)[range(20), labels].sum()

    model = build_estimator("bayesian-logistic", {}, classifies=True).fit(rows, labels)
    np.testing.assert_allclose(model.weights_.ravel(), minimize(surprise, np.zeros(3 * classes)).x, atol=1e-4)


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        (["I (A).sample10", "I (A).sample9", "ch2.sample9", "ch2.sample10"], [[1, 2], [0, 3]]),
        (["ch1.band1_hz", "ch1.band1_db", "ch1.band2_hz", "ch1.band2_db"], [[0, 1], [2, 3]]),
        (["rms.lag1", "rms.lag2", "peak.lag1"], [[0], [1], [2]]),
        (["ch1.rms", "ch1.peak", "ch2.rms", "ch2.peak"], [[0], [1], [2], [3]]),
    ],
)
def test_names_give_the_steps_and_variables(names, layout):
    assert sequence_layout(names, len(names)).tolist() == layout


def test_the_trained_and_the_predicting_cell_follow_the_formula():
    network = recurrent.Recurrent(recurrent.Schedule(5, True, False, 0, 1, 1, 0), 3, 2, seed=0)
    cell = network.cell()
    sequence = np.random.default_rng(0).normal(size=(7, 3)).astype(np.float32)
    h = c = np.zeros(5)
    for x in sequence:
        i, f, g, o = (x @ cell.inputs + h @ cell.recurrent + cell.biases).reshape(4, 5)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
    np.testing.assert_allclose(network.code(sequence), h, atol=1e-5)
    np.testing.assert_allclose(cell.last_state(sequence[None])[0], h, atol=1e-5)


def tones(count):
    """Two frequencies at random phases, so that no single sample tells them apart."""
    labels = np.arange(count) % 2
    phases = np.random.default_rng(count).uniform(0, 2 * np.pi, (count, 1))
    return np.sin(np.outer(0.5 + 0.5 * labels, np.arange(12)) + phases), labels


def test_the_lstm_learns_an_order_and_compiles_once_for_all_folds(caplog):
    model = build_estimator("lstm", {"units": 16, "updates": 200, "random_state": 0}, classifies=True)
    compiled = []
    for count in (300, 377):
        caplog.clear()
        with jax.log_compiles():
            model.fit(*tones(count))
        compiled.append("Compiling" in caplog.text)
        assert model.score(*tones(100)) > 0.95
    assert compiled == [True, False]


def test_the_autoencoder_rebuilds_the_sequence_and_predicts():
    rows, labels = tones(300)
    settings = {"updates": 400, "random_state": 0}
    model = build_estimator("lstm-autoencoder", settings, classifies=False).fit(rows, 100.0 * labels)
    assert model.score(rows, 100.0 * labels) > 0.9
    # The loss includes the error of the rebuilt tone, which is 0.5 for a decoder that gives zeros.
    assert model.charts_[0].series[1].y.min() < 0.15


@pytest.mark.parametrize(("name", "classifies"), [("lstm", True), ("lstm-autoencoder", False)])
def test_scikit_learns_checks(name, classifies):
    settings = {"units": 16, "updates": 250, "learning_rate": 0.03, "members": 5}
    check_estimator(build_estimator(name, settings, classifies=classifies), on_skip=None)
