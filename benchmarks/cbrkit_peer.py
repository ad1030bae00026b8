"""CBRkit's top 10, run by speed.py in CBRkit's own Python: cbrkit_peer.py WORK.json"""

import json
import sys
import time
from pathlib import Path

import cbrkit

work = json.loads(Path(sys.argv[1]).read_text())
kinds = {"text": cbrkit.sim.strings.levenshtein(case_sensitive=True), "symbol": cbrkit.sim.generic.equality()}
measures = {
    name: cbrkit.sim.numbers.linear(max=field["range"]) if field["type"] == "number" else kinds[field["type"]]
    for name, field in work["fields"].items()
}
retriever = cbrkit.retrieval.dropout(cbrkit.retrieval.build(cbrkit.sim.attribute_value(measures)), limit=10)
cases, seconds, scores = dict(enumerate(work["cases"])), [], []
for query in work["queries"]:
    start = time.perf_counter()
    result = cbrkit.retrieval.apply_query(cases, query, retriever)
    seconds.append(time.perf_counter() - start)
    scores.append([result.similarities[key].value for key in result.ranking])
print(json.dumps({"seconds": seconds, "scores": scores}))
