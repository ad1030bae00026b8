"""The working behind a predicted number, laid out as an appraiser does: a line for each difference from a case."""

from dataclasses import replace

import numpy as np

from cbr.cycle.solution import Comparable

OTHER_FIELDS = "other fields"
OTHER_CASES = "other cases"
_SHOWN_FIELDS = 6
# An adjustment below this share of the prediction is rounding noise.
_NEGLIGIBLE = 1e-9


def adjustment_grid(
    prediction: float,
    case_ids: list[str],
    case_values: np.ndarray,
    shares: list[float],
    field_names: list[str],
    adjustments: np.ndarray,
) -> list[Comparable]:
    """Return the shown cases with their adjustments, so that their weighted mean is exactly the prediction.

    Args:
        case_values: each case's own value of the target.
        shares: each case's influence.
        adjustments: a row per case, with what each of the fields adds to its value.
    """
    negligible = _NEGLIGIBLE * abs(prediction)
    lines = _lines_of_fields(shares, field_names, adjustments, negligible)

    adjusted_values = case_values + sum(lines.values())
    left_to_other_cases = prediction - shares @ adjusted_values
    if abs(left_to_other_cases) > negligible:
        lines[OTHER_CASES] = np.full(len(case_ids), left_to_other_cases)

    comparables = []
    for position, case_id in enumerate(case_ids):
        value = case_values.item(position)
        steps = {name: float(line[position]) for name, line in lines.items()}
        adjusted = value + sum(steps.values())
        comparables.append(Comparable(case_id, value, steps, adjusted, shares[position]))
    return comparables


def with_line(grid: list[Comparable], name: str, step: float) -> list[Comparable]:
    """Return a grid with one more line, such as the step from the prediction to the caller's own value."""
    return [
        replace(comparable, adjustments=comparable.adjustments | {name: step}, adjusted=comparable.adjusted + step)
        for comparable in grid
    ]


def _lines_of_fields(
    shares: list[float], field_names: list[str], adjustments: np.ndarray, negligible: float
) -> dict[str, np.ndarray]:
    """Return a line for each of the few fields that mattered most, and one for all the others together."""
    effect_of_field = shares @ np.abs(adjustments)
    largest_first = np.argsort(-effect_of_field, kind="stable")
    that_matter = [field for field in largest_first if effect_of_field[field] > negligible]

    lines = {field_names[field]: adjustments[:, field] for field in that_matter[:_SHOWN_FIELDS]}
    lesser_fields = that_matter[_SHOWN_FIELDS:]
    if lesser_fields:
        lines[OTHER_FIELDS] = adjustments[:, lesser_fields].sum(axis=1)
    return lines
