"""Prints, as JSON, the CPU seconds that sqlglot takes to parse and qualify each query of a file once."""

import json
import sys
import time

import sqlglot
from sqlglot.optimizer.qualify import qualify

with open(sys.argv[1], encoding="utf-8") as lines:
    cases = [json.loads(line) for line in lines]
schemas = [
    sqlglot.MappingSchema({table: dict.fromkeys(columns, "int") for table, columns in case["schema"].items()})
    for case in cases
]


def qualify_all():
    start = time.process_time()
    for case, schema in zip(cases, schemas):
        qualify(sqlglot.parse_one(case["sql"]), schema=schema, validate_qualify_columns=False, identify=False)
    return time.process_time() - start


qualify_all()  # fills its caches, as a Go benchmark's first round does
print(json.dumps({"version": sqlglot.__version__, "batch": qualify_all()}))
