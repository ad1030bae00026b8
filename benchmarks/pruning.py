"""Size and held-out accuracy before and after pruning: python benchmarks/pruning.py [SET]..."""

import json
import sys
import tempfile
from pathlib import Path

from common import CBR, SHARED, output, print_table, run

if __name__ == "__main__":
    sets, rows = json.loads((SHARED / "tabular" / "columns.json").read_text()), {}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ["segment", "vote"]:
            db = ["--db", Path(folder, f"{name}.db")]
            run(*CBR, "import", SHARED / "tabular" / f"{name}.csv", *db, "--target", sets[name]["target"])
            plan = output(*CBR, "prune", *db, "--json")
            sizes = {"cases": plan["size_before"], "kept": plan["size_after"]}
            rows[name] = sizes | {"accuracy before": 100 * plan["before"], "after": 100 * plan["after"]}
    print_table("set", rows)
