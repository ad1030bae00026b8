"""Small examples with known answers."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from cbr import estimators as e
from cbr.evaluation import Confusion

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], dtype=float), np.array([0, 1, 1, 0])


def bits(*words):
    return [[int(bit) for bit in word] for word in words]


def test_bits():
    cases, classes, query = bits("101001", "111001", "001111"), [0, 1, 1], bits("001110")
    assert e.RoteLearner().fit(cases, classes).recall([*query, cases[0]]) == [None, 0]
    nearest = e.KNNClassifier(k=1, metric="hamming").fit(cases, classes)
    assert nearest.distances(query).tolist() == [[4, 5, 1]]
    assert nearest.predict(query) == [1]


@pytest.mark.parametrize(("scale", "distances"), [(False, [7, 6, 30, 18]), (True, [0.2, 1.143, 0.857, 1.486])])
def test_scaling(scale, distances):
    model = e.KNNClassifier(k=1, metric="manhattan", scale=scale).fit(
        [[48, 1], [60, 0], [25, 1], [38, 0]], [1, 1, 2, 2]
    )
    assert model.distances([[55, 1]])[0] == approx(distances, abs=1e-3)


def test_distance_weighting():
    model = e.KNNClassifier(k=None, votes="distance").fit([[1], [2], [4]], ["a", "b", "b"])
    assert model.predict_proba([[0], [1]]) == approx(np.array([[16 / 21, 5 / 21], [1, 0]]))


def test_ratings():
    table = ["32..554..", ".145434.5", "21.442.32", "32225.252", ".1..4.554"]
    rows = [
        {"user": f"U{user}", "item": f"M{film}", "rating": int(mark)}
        for user, marks in enumerate(table, 1)
        for film, mark in enumerate(marks, 1)
        if mark != "."
    ]
    model, newcomer = e.Recommender(k=1).fit(rows), {"M2": 1, "M3": 4, "M4": 4}
    assert model.neighbours(newcomer)[0][0] == "U2"
    assert model.recommend(newcomer)[0].item == "M9"


def test_joint_table():
    cells = pd.DataFrame(product([True, False], repeat=3), columns=["slowdown", "construction", "accident"])
    table = e.JointTable(cells, [0.01, 0.03, 0.16, 0.12, 0.01, 0.05, 0.01, 0.61])
    assert table.probability({"slowdown": True}) == approx(0.32)
    assert table.probability({"construction": True, "slowdown": False}) == approx(0.06)
    assert table.probability({"slowdown": True}, {"construction": True, "accident": True}) == approx(0.5)
    assert not table.independent("slowdown", "accident")
    assert e.JointTable(cells).independent("slowdown", "accident")


def test_naive_bayes():
    objects = ["FM", "FMA", "F", "F", "FMA", "FMA", "MA", "FA", "MA", "MA"]
    cases = [["yes" if colour in colours else "no" for colour in "FMA"] for colours in objects]
    classes, queries = ["Framitz"] * 5 + ["Fuzul"] * 5, [["yes", None, "yes"], ["yes", "no", "yes"]]
    gradual = e.NaiveBayes(smoothing=0)
    for case, label in zip(cases, classes, strict=True):
        gradual.partial_fit([case], [label])
    for model in (gradual, e.NaiveBayes(smoothing=0).fit(cases, classes)):
        assert model.scores(queries) == approx(np.array([[0.2, 0.2], [0.08, 0.04]]))


@pytest.mark.parametrize("name", ["discriminant", "perceptron"])
def test_no_line_solves_xor(name):
    assert e.eager_learner(name).fit(*XOR).score(*XOR) <= 0.75


@pytest.mark.parametrize("model", [e.NaiveBayes(pairwise=True), e.eager_learner("network"), e.RBFClassifier()])
def test_xor(model):
    assert model.fit(*XOR).score(*XOR) == 1


@pytest.mark.parametrize(("degree", "law"), [(1, lambda x, y: 2 * x - y + 3), (2, lambda x, y: x * x + x * y - y)])
def test_locally_weighted_regression(degree, law):
    cases, queries = np.split(np.random.default_rng(0).uniform(-3, 3, (70, 2)), [60])
    local = e.LocalRegressor(k=20, degree=degree).fit(cases, law(*cases.T))
    assert local.predict(queries) == approx(law(*queries.T), abs=1e-5)
    assert e.KNNRegressor(k=20).fit(cases, law(*cases.T)).predict(queries) != approx(law(*queries.T), abs=0.1)


@pytest.mark.parametrize(("centres", "count"), [(None, 40), (8, 8)])
def test_rbf_network(centres, count):
    cases = np.linspace(0, 3, 40)[:, None]
    model = e.RBFRegressor(centres=centres).fit(cases, np.sin(cases[:, 0]))
    assert len(model.centres_) == count
    assert model.predict([[1.0]]) == approx(np.sin(1), abs=0.02)


@pytest.mark.parametrize("weights", ["learned", "stretched"])
def test_irrelevant_fields(weights):
    cases, queries = np.split(np.random.default_rng(0).random((400, 8)), [150])
    fitting, testing = (cases, cases[:, 0] > 0.5), (queries, queries[:, 0] > 0.5)
    model = e.CaseBasedClassifier(weights=weights).fit(*fitting)
    assert model.weights_.argmax() == 0
    assert e.KNNClassifier().fit(*fitting).score(*testing) < 0.9 < 0.96 < model.score(*testing)


def test_errors():
    confusion = Confusion.of("y" * 40 + "n" * 10 + "y" * 20 + "n" * 30, "y" * 50 + "n" * 50)
    assert (confusion.accuracy, confusion.error_rate) == approx((0.7, 0.3))
    assert confusion.rates("y") == approx(
        {"precision": 0.8, "recall": 2 / 3, "negative_precision": 0.6, "negative_recall": 0.75}
    )
