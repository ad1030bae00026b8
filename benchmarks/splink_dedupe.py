"""Splink with no labels on the suite `historical`, as the peer of `duplicates.py speed`."""

import sys

import pandas as pd
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

comparisons = [
    cl.NameComparison("first_name").configure(term_frequency_adjustments=True),
    cl.NameComparison("surname").configure(term_frequency_adjustments=True),
    cl.DateOfBirthComparison("dob", input_is_string=True),
    cl.PostcodeComparison("postcode"),
    *(cl.ExactMatch(name).configure(term_frequency_adjustments=True) for name in ("birth_place", "occupation")),
]
blocks = [("first_name", "surname"), ("surname", "dob"), ("first_name", "dob"), ("postcode", "first_name")]
blocks += [("postcode", "surname"), ("dob", "birth_place"), ("postcode", "dob")]
settings = SettingsCreator(
    link_type="dedupe_only",
    unique_id_column_name="id",
    comparisons=comparisons,
    blocking_rules_to_generate_predictions=[block_on(*names) for names in blocks],
)
linker = Linker(DuckDBAPI().register(pd.read_csv(sys.argv[1], dtype=str)), settings)
linker.training.estimate_probability_two_random_records_match([block_on("first_name", "surname", "dob")], recall=0.6)
linker.training.estimate_u_using_random_sampling(max_pairs=2e6)
for names in (("first_name", "surname"), ("dob",)):
    linker.training.estimate_parameters_using_expectation_maximisation(block_on(*names))
pairs = linker.inference.predict(threshold_match_probability=0.5)
linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9).to_csv(sys.argv[2], overwrite=True)
