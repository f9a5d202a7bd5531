"""Prints, as JSON, the CPU seconds that Splink takes to train on historical_50k and cluster it, and
the seconds that it takes to score one more record. Its imports and reading the file are not counted.

The settings are those of Splink's own example for this file.
"""

import json
import logging
import statistics
import sys
import time

import pandas
import splink
import splink.comparison_library as compare

rows = pandas.read_csv(sys.argv[1], dtype=str).drop(columns="cluster")


def blocks(*rules):
    """Reads "dob surname:4" as the same dob and the same first four letters of surname."""

    def column(term):
        name, _, letters = term.partition(":")
        return f"substr({name},1,{letters})" if letters else name

    return [splink.block_on(*map(column, rule.split())) for rule in rules]


candidates = blocks(
    "first_name:3 surname:4", "surname dob", "first_name dob", "postcode_fake first_name", "postcode_fake surname",
    "dob birth_place", "postcode_fake:3 dob", "postcode_fake:3 first_name", "postcode_fake:3 surname",
    "first_name:2 surname:2 dob:4",
)
comparisons = [
    compare.ForenameSurnameComparison("first_name", "surname", forename_surname_concat_col_name="first_and_surname"),
    compare.DateOfBirthComparison("dob", input_is_string=True),
    compare.PostcodeComparison("postcode_fake"),
    *(compare.ExactMatch(name).configure(term_frequency_adjustments=True) for name in ("birth_place", "occupation")),
]

start = time.process_time()
settings = splink.SettingsCreator("dedupe_only", comparisons=comparisons, blocking_rules_to_generate_predictions=candidates)
linker = splink.Linker(rows, settings, db_api=splink.DuckDBAPI())
logging.getLogger("splink").setLevel(logging.ERROR)
sure = blocks("first_name surname dob", "first_name:2 surname postcode_fake:2", "dob postcode_fake")
linker.training.estimate_probability_two_random_records_match(sure, recall=0.6)
linker.training.estimate_u_using_random_sampling(max_pairs=5e6)
for block in blocks("first_name surname", "dob"):
    linker.training.estimate_parameters_using_expectation_maximisation(block, estimate_without_term_frequencies=True)
linker.clustering.cluster_pairwise_predictions_at_threshold(linker.inference.predict(), 0.95).as_pandas_dataframe()
batch = time.process_time() - start


def one_more(row):
    record = rows.iloc[[row]].assign(unique_id="new")
    start = time.perf_counter()
    linker.inference.find_matches_to_new_records(record, blocks("surname", "dob", "postcode_fake")).as_pandas_dataframe()
    return time.perf_counter() - start


one = statistics.median(one_more(row) for row in range(0, len(rows), len(rows) // 8))
print(json.dumps({"version": splink.__version__, "batch": batch, "one": one}))
