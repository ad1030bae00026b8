"""Learning from a target column: leave one case out, and the right cases are those with the same solution."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from cbr.errors import InputError, unknown
from cbr.learning import choice
from cbr.learning.model import Blend, Certainty, Model, Rates
from cbr.records.solve import adaptation, certainty, influence
from cbr.records.solve.leave_one_out import Trial, left_out
from cbr.records.solve.solved_cases import solutions, solved_cases
from cbr.records.weights import Coefficients
from cbr.retrieval import Found, Index, Term, weighted_terms
from cbr.schema import Queries

__all__ = [
    "fit_certainty",
    "for_all_targets",
    "learn_from_target",
    "learner",
    "left_out",
    "nearness",
    "require_learnable",
    "solutions",
    "stretch_axes",
]

_FEWEST_SOLVED = 3
# The nearest case by the plain measures is sought among this many of the nearest by all.
_NEAREST = 10
_START_SHARPNESS = 30
_STIFFNESS = 0.5
_FIT_STEPS = 30
_ROUNDS = 2
_STRETCHES = (1, 0, 0.25, 4)
# The blends to choose from: each multiple of the learned sharpness, with each regression and with none.
_SHARPNESS_FACTORS = (0, 0.125, 0.25, 0.5, 1, 2)
_REGRESSION_STIFFNESSES = (0.3, 3, 30)
_BLENDS_CHOSEN = 4


def require_learnable(index: Index) -> None:
    """Refuse a target that nothing can be learned from."""
    known = solutions(index).drop_nulls()
    if known.n_unique() >= 2:
        return
    contents = "no values"
    if len(known):
        contents = f"the same value, {known[0]!r}, in every row from 1 to {index.cases.height}"
    raise InputError(f"The target column {index.schema.target!r} has {contents}, so there is nothing to predict.")


def _can_teach(index: Index) -> bool:
    """Say whether a case that is left out can be solved from the others."""
    solved = solved_cases(index)
    return bool(solved.is_voter.sum() >= _FEWEST_SOLVED and not solved.have_own_solutions)


def learn_from_target(index: Index) -> Model:
    """Return the weights under which each case's neighbours predict it best."""
    if not _can_teach(index):
        return Model()
    coefficients = Coefficients(index)
    prior = coefficients.start(_START_SHARPNESS)
    trial = Trial(index, len(prior))
    model = Model()
    # The second round sees the neighbours that the learned weights bring up.
    for _ in range(_ROUNDS):
        neighbours = trial.neighbours(model)
        features = coefficients.features(trial.queries, neighbours.positions)
        examples = choice.Choices.from_grid(features, neighbours.positions >= 0, trial.rightness(neighbours))
        fitted = choice.fit(examples, prior, _STIFFNESS, steps=_FIT_STEPS)
        model, sharpness = coefficients.model(fitted, "leaving one case out")
    return _with_reuse(trial, model, sharpness)


def stretch_axes(index: Index) -> Model:
    """Stretch or shrink one field at a time, and keep each step that lowers the leave-one-out error."""
    if not _can_teach(index):
        return Model()
    coefficients = Coefficients(index)
    weights = coefficients.start(_START_SHARPNESS)
    trial = Trial(index, len(weights))
    neighbours = trial.neighbours(Model())
    features = coefficients.features(trial.queries, neighbours.positions)
    free_fields = [term.field for term in coefficients.free_terms] + coefficients.fields_with_gaps
    # The last coefficient is that of the pinned fields.
    field_of_weight = np.array([*free_fields, ""])

    def loss(candidate: np.ndarray) -> float:
        rescored = Found(neighbours.positions, features @ candidate)
        return trial.loss(trial.errors(neighbours, influence.closeness(rescored, 1)))

    for _ in range(_ROUNDS):
        for name in dict.fromkeys(free_fields):
            candidates = [np.where(field_of_weight == name, weights * factor, weights) for factor in _STRETCHES]
            weights = min(candidates, key=loss)
    model, sharpness = coefficients.model(weights, "stretching axes")
    return _with_reuse(trial, model, sharpness)


def _with_reuse(trial: Trial, model: Model, sharpness: float) -> Model:
    """Add to the weights how the neighbours are combined, and how far the result can be trusted."""
    neighbours = trial.neighbours(model)
    if not (neighbours.positions >= 0).any():
        return model
    rate_adjustments = trial.rate_adjustments(neighbours) if trial.is_number else None
    blends = _best_blends(trial, neighbours, sharpness, rate_adjustments)
    uses_rates = any(blend.by_rates for blend in blends)
    model = model.but(blends=blends, rates=trial.rates[0] if uses_rates else Rates())
    wider = trial.widened()
    return model.but(certainty=_certainty(wider, model, neighbours if wider is trial else wider.neighbours(model)))


def fit_certainty(index: Index, model: Model) -> Certainty:
    """Return how far a model's solutions can be trusted. The model stays as it is."""
    if not _can_teach(index):
        return Certainty()
    trial = Trial(index, len(weighted_terms(index.schema))).widened()
    neighbours = trial.neighbours(model)
    if not (neighbours.positions >= 0).any():
        return Certainty()
    return _certainty(trial, model, neighbours)


def _certainty(trial: Trial, model: Model, neighbours: Found) -> Certainty:
    index = trial.index
    answers = trial.answers[neighbours.positions]
    has_cases = neighbours.positions[:, 0] >= 0
    truth = trial.truth[has_cases]
    terms = weighted_terms(model.applied(index.schema))
    learned, plain = nearness(index, trial.queries, terms, neighbours)
    nearest = certainty.Nearness(learned[has_cases], plain[has_cases])
    if trial.is_number:
        scale = solved_cases(index).scale
        uses_rates = any(blend.by_rates for blend in model.blends)
        rate_adjustments = trial.rate_adjustments(neighbours) if uses_rates else None
        estimates = adaptation.estimates(index, trial.queries, neighbours, answers, model.blends, rate_adjustments)
        values = estimates.values[has_cases].clip(*scale.possible)
        fitted = certainty.for_numbers(values, truth, estimates.scatter[has_cases], nearest, scale.is_relative)
    else:
        weights = influence.influences(index, trial.queries, neighbours, model.blends)
        votes = influence.tally(answers, weights, trial.class_count)[has_cases]
        fitted = certainty.for_classes(votes, votes.argmax(axis=1) == truth, nearest)
    return fitted.model_copy(update={"case_count": index.cases.height})


def nearness(index: Index, queries: Queries, terms: Sequence[Term], neighbours: Found) -> certainty.Nearness:
    """Return how similar each query's nearest case is.

    The plain figure leaves out `value_difference`, and a field's other measures count alike in it.
    """
    plain_terms: list[Term] = []
    for name, field in index.schema.compared.items():
        field_weight = sum(term.weight for term in terms if term.field == name)
        measures = [measure for measure in field.shares if measure != "value_difference"] or list(field.shares)
        weight = field_weight / len(measures)
        plain_terms += [Term(name, measure, weight, influence.MISSING_SIMILARITY) for measure in measures]
    scores = index.term_scores(queries, plain_terms, neighbours.positions[:, :_NEAREST])
    weights = [term.weight for term in plain_terms]
    queried_weight = ~np.isnan(scores) @ weights
    means = (np.nan_to_num(scores) @ weights) / np.maximum(queried_weight, 1e-300)
    return certainty.Nearness(neighbours.similarities[:, 0].clip(0), means.max(axis=1))


def _best_blends(
    trial: Trial, neighbours: Found, sharpness: float, rate_adjustments: np.ndarray | None
) -> tuple[Blend, ...]:
    """Choose greedily, a few times over, the blend that most lowers the error of the mean of those chosen."""
    errors = _errors_by_blend(trial, neighbours, sharpness, rate_adjustments)
    chosen: list[Blend] = []
    for _ in range(_BLENDS_CHOSEN):
        errors_so_far = sum(errors[blend] for blend in chosen)
        losses = {blend: trial.loss(errors_so_far + errors[blend]) for blend in errors}
        chosen.append(min(losses, key=losses.__getitem__))
    return tuple(blend.model_copy(update={"share": times}) for blend, times in Counter(chosen).items())


def _errors_by_blend(
    trial: Trial, neighbours: Found, sharpness: float, rate_adjustments: np.ndarray | None
) -> dict[Blend, np.ndarray]:
    gaps = influence.differences(trial.index, trial.queries, neighbours)
    added_if_by_rates = {False: np.zeros(1)}
    if rate_adjustments is not None:
        added_if_by_rates[True] = rate_adjustments.sum(axis=2)
    errors = {}
    for factor in _SHARPNESS_FACTORS:
        closeness = influence.closeness(neighbours, sharpness * factor)
        adapted = influence.adapted(closeness, gaps, _REGRESSION_STIFFNESSES)
        for stiffness, weights in zip([None, *_REGRESSION_STIFFNESSES], [closeness, *adapted], strict=True):
            for by_rates, added in added_if_by_rates.items():
                blend = Blend(sharpness=sharpness * factor, stiffness=stiffness, by_rates=by_rates)
                errors[blend] = trial.errors(neighbours, weights, added)
    return errors


def for_all_targets(learn: Callable[[Index], Model], index: Index) -> Model:
    """Return the model of the first target, with those of any others."""
    first = learn(index)
    others = {name: learn(index.for_target(name)) for name in index.schema.other_targets}
    return first.but(others=others)


def learner(weights: str) -> Callable[[Index], Model]:
    """Return the way to learn from a target that has this name."""
    learners = {"learned": learn_from_target, "stretched": stretch_axes, "equal": lambda index: Model()}
    if weights not in learners:
        raise InputError(unknown("choice of weights", weights, learners))
    return learners[weights]
