import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import Ridge

from satfolio_models.hardness.censoring import fit_censored
from satfolio_models.hardness.classifier import fit_classifier, number_classes
from satfolio_models.hardness.fitting import LogRuntimes, fit_hardness
from satfolio_models.hardness.gate import fit_gate, log_likelihoods
from satfolio_models.hardness.model import Scaler, gate_inputs, log_softmax
from satfolio_models.hardness.ridge import PENALTY, forward_select, ridge_operator, select_terms


@pytest.fixture
def random():
    return np.random.default_rng(0)


def design(random, rows, features):
    return np.column_stack([np.ones(rows), random.normal(size=(rows, features))])


def test_ridge_equals_scikit_learns(random):
    x, y = design(random, 30, 5), random.normal(size=30)
    assert ridge_operator(x) @ y == pytest.approx(Ridge(PENALTY, fit_intercept=False).fit(x, y).coef_)


def test_incremental_selection_equals_refitting_for_every_candidate_and_row(random):
    x = design(random, 40, 9)
    x[:, 5] += x[:, 2]
    y = x @ (random.normal(size=10) * (random.random(10) < 0.6)) + random.normal(size=40)

    def held_out_error(columns):
        others = (np.arange(40) != row for row in range(40))
        return sum((y[~o] - x[~o][:, columns] @ ridge_operator(x[o][:, columns]) @ y[o]).item() ** 2 for o in others)

    chosen = [0]
    while held_out_error(best := min(([*chosen, c] for c in range(10) if c not in chosen), key=held_out_error)) < (
        held_out_error(chosen)
    ):
        chosen = best
    assert forward_select(x, np.column_stack([y, -2 * y]), most=10, smallest_gain=0) == chosen and 2 < len(chosen) < 10


def test_quadratic_expansion_finds_a_product(random):
    x = design(random, 400, 30)
    y = x[:, 3] + x[:, 7] + 2 * x[:, 3] * x[:, 7] + random.normal(0, 0.1, 400)
    assert [set(term) for term in select_terms(x, y[:, None]).tolist()[:2]] == [{0}, {3, 7}]


def test_the_iteration_has_less_bias_than_dropping_or_capping(random):
    x = design(random, 4000, 2)
    expected = x @ [0.0, 1.0, -0.5]
    true, caps = expected + random.normal(0, 0.5, 4000), random.uniform(-0.5, 1, 4000)
    observed, censored = np.minimum(true, caps), true > caps
    fit = fit_censored(x, observed, censored)
    dropping, capping = ridge_operator(x[~censored]) @ observed[~censored], ridge_operator(x) @ observed
    biases = [(x @ weights - expected).mean() for weights in (fit.weights, dropping, capping)]
    print("Bias of the iteration, dropping and capping:", np.round(biases, 3), f"with {censored.mean():.0%} censored")
    assert abs(biases[0]) < 0.03 and max(biases[1:]) < -0.15
    assert fit.deviation == pytest.approx(0.5, abs=0.03) and (fit.targets >= observed).all()


def test_a_solver_that_never_finishes_stays_below_the_ceiling(random):
    assert fit_censored(design(random, 50, 2), np.ones(50), np.ones(50, bool), ceiling=2.0).targets.max() <= 2


def test_the_scaler_copes_with_gaps_constants_and_outliers():
    scaler = Scaler.fit(np.array([[1, 5, np.nan], [2, 5, np.nan], [np.nan, 5, np.nan]]))
    assert scaler.scale(np.array([[1e30, 7, 1], [np.nan, np.inf, 0]])) == pytest.approx(
        np.array([[1, 1, 0, 0], [1, 0, 0, 0]])
    )


@pytest.mark.parametrize("count", [2, 6])
def test_the_classifier_is_accurate_and_sparse(random, count):
    x, classes = design(random, 600, 20), np.arange(600) % count
    x[np.arange(600), 1 + classes] += 4
    weights = fit_classifier(x, classes)
    assert ((x @ weights).argmax(1) == classes).mean() > 0.95
    assert (weights[1:] == 0).mean() > (0.55 if count == 2 else 0.2)


def test_classes_fall_back_to_flat():
    def numbered(**counts):
        return number_classes(np.array([name.strip("_") for name, n in counts.items() for _ in range(n)], object))

    assert set(numbered(a=20, b=20, rare=2, _=5)) == {0, 1, -1}
    assert set(numbered(_=50)) == set(numbered(a=50, b=3)) == set(numbered(a=20, b=20, _=100)) == {0}


def test_em_starts_at_the_classifier_and_only_improves(random):
    x, classifier = design(random, 500, 3), np.array([[0, 0], [0, 1.0], [0, 0], [0, 0]])
    inputs, means, deviations = gate_inputs(x, classifier), np.tile([0.0, 2.0], (500, 1)), np.array([0.3, 0.3])
    true = np.where(x[:, 2] > 0, 2.0, 0.0) + random.normal(0, 0.3, 500)  # Not what the classifier looks at.
    runs = means, deviations, np.minimum(true, 2.0), true > 2.0
    gates = [fit_gate(inputs, *runs, rounds=rounds) for rounds in (0, 1, 3, 30)]
    assert log_softmax(inputs @ gates[0]) == pytest.approx(log_softmax(x @ classifier))
    fits = [special.logsumexp(log_softmax(inputs @ gate) + log_likelihoods(*runs), axis=1).sum() for gate in gates]
    assert fits == sorted(fits) and ((inputs @ gates[-1]).argmax(1) == (x[:, 2] > 0)).mean() > 0.9


def test_hierarchical_lies_between_oracular_and_unconditional(random):
    x = design(random, 1500, 6)
    classes = (x[:, 1] + random.normal(0, 0.25, 1500) > 0).astype(int)
    y = (np.where(classes, 1 + x[:, 2], -1 - x[:, 3]) + random.normal(0, 0.1, 1500))[:, None]
    runs = LogRuntimes(y[:1000], np.zeros((1000, 1), bool), np.ones((1000, 1), bool), 9.0)
    layered, flat = (
        fit_hardness(x[:1000], runs, c, fit_classifier(x[:1000], c)) for c in (classes[:1000], np.zeros(1000, int))
    )
    oracular = layered.predict_by_class(x[1000:])[np.arange(500), :, classes[1000:]]
    errors = [np.square(p - y[1000:]).mean() for p in (oracular, layered.predict(x[1000:]), flat.predict(x[1000:]))]
    assert errors == sorted(errors)
