"""Speed and memory as ratios to peers, each round running both: python benchmarks/speed.py [PART]...

--peers is a Python with what the suites' peers.py needs (Splink 4), and --cbrkit one with cbrkit and levenshtein.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import httpx
import invented
import numpy as np
import polars as pl
from common import ADDRESSES, CBR, SHARED, output, print_table, run
from rapidfuzz import distance, process

from cbr import CaseBase, Schema
from cbr.address import Corrector
from cbr.files import read_table

REFERENCE, QUERIES = (ADDRESSES / "milwaukee" / f"{name}.csv.gz" for name in ("reference", "queries"))
# The work, and in each round our seconds and the peer's.
Row = tuple[str, Iterable[float], Iterable[float]]


def timed(work: Callable, *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def addresses(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    def peer(name: str) -> float:
        return run(options.peers, SHARED / "tools" / "peers.py", name, REFERENCE, QUERIES, folder / "peer.csv")[0]

    rounds = []
    for number in range(options.rounds):
        db = ["--db", folder / f"{number}.db"]
        importing = run(*CBR, "import", REFERENCE, *db)[0]
        correcting, megabytes = run(*CBR, "correct", *db, "--input", QUERIES, "--output", folder / "results.csv")
        others = peer("script"), peer("splink") if options.splink else np.nan
        cold = run(*CBR, "correct", *db, "2457 n 58ht st, milwaukee")[0]
        bare = run(sys.executable, "-c", "import numpy, polars, sqlmodel, rapidfuzz")[0]
        rounds.append((importing, correcting, *others, cold, bare, megabytes))
    importing, correcting, script, splink, cold, bare, megabytes = zip(*rounds, strict=True)
    yield f"correct 100,000 rows in {max(megabytes):.0f} MB; the RapidFuzz script", correcting, script
    if options.splink:
        yield "the same; usaddress and Splink", correcting, splink
    yield "import; the script's whole run", importing, script
    yield "one address, cold; importing four libraries", cold, bare


def top_ten(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    table = invented.cases(100_000)
    yield from top_ten_of(table, "all texts distinct", folder, options)
    texts = (
        table[name].head(2_000).sample(table.height, with_replacement=True, seed=len(name))
        for name in ("name", "street")
    )
    yield from top_ten_of(table.with_columns(texts), "2,000 texts a field", folder, options)


def top_ten_of(table: pl.DataFrame, kind: str, folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    base = CaseBase.create(folder / f"{kind}.db", {"fields": invented.FIELDS})
    base.add(table)
    queries = invented.queries(table, 100)
    columns = {c.name: c.to_list() if invented.FIELDS[c.name]["type"] == "text" else c.to_numpy() for c in table}
    columns |= {name: table[name].cast(int).to_numpy() for name in ("fuel", "colour")}

    def scan(query: dict) -> np.ndarray:
        scorer, total = distance.Indel.normalized_similarity, np.zeros(table.height)
        for name, field in invented.FIELDS.items():
            if field["type"] == "text":
                total += process.cdist([query[name]], columns[name], scorer=scorer, dtype=np.float64)[0]
            elif field["type"] == "number":
                total += np.maximum(1 - np.abs(columns[name] - query[name]) / field["range"], 0)
            else:
                total += columns[name] == int(query[name])
        return np.sort(np.partition(total, -10)[-10:])[::-1] / len(columns)

    scores = [[match.similarity for match in base.retrieve(query)] for query in queries]
    np.testing.assert_allclose(scores, list(map(scan, queries)))
    work = folder / "work.json"
    work.write_text(json.dumps({"fields": invented.FIELDS, "cases": table.to_dicts(), "queries": queries[:4]}))
    ours, batched, plain, kit = [], [], [], []
    for _ in range(options.rounds):
        ours.append(statistics.mean(timed(base.retrieve, query) for query in queries))
        batched.append(timed(base.retrieve_many, queries) / len(queries))
        plain.append(statistics.mean(timed(scan, query) for query in queries))
        if options.cbrkit:
            theirs = output(options.cbrkit, Path(__file__).with_name("cbrkit_peer.py"), work)
            np.testing.assert_allclose(scores[:4], theirs["scores"])
            kit.append(statistics.mean(theirs["seconds"]))
    yield f"top 10 of 100,000, {kind}; a cdist and NumPy scan", ours, plain
    yield "the same, by `retrieve_many`; the scan", batched, plain
    if kit:
        yield "the same, one at a time; CBRkit", ours, kit


def retaining(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    table = invented.cases(300_000)
    table.write_csv(folder / "cases.csv")
    (folder / "cases.toml").write_text(Schema.load({"fields": invented.FIELDS}).to_toml())
    importing, ours = [], []
    for number in range(options.rounds):
        db = folder / f"retain{number}.db"
        importing.append(run(*CBR, "import", folder / "cases.csv", "--db", db, "--schema", folder / "cases.toml")[0])
        with CaseBase.open(db) as base:
            first, *others = invented.queries(table, 20)
            base.retrieve(first)
            ours.append(statistics.mean(timed(base.retain, new) + timed(base.retrieve, new) for new in others))
    yield "retain and query on 300,000; their import", ours, importing


def serving(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    corrector, texts = Corrector.create(folder / "served.db", REFERENCE), read_table(QUERIES)["address"][:50]
    command = [*CBR, "serve", "--db", folder / "served.db", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        client = httpx.Client(base_url=re.search(r"http\S+", server.stderr.readline())[0], trust_env=False, timeout=60)

        def look_up(text: str) -> None:
            client.post("/api/correct", json={"address": text}).raise_for_status()

        try:
            ours, floor, busy = [], [], []
            for _ in range(options.rounds):
                ours.append(statistics.median(timed(look_up, text) for text in texts))
                floor.append(
                    statistics.median(timed(client.get, "/api/health") + timed(corrector.correct, t) for t in texts)
                )
                client.put("/page/upload/file?name=queries.csv.gz", content=QUERIES.read_bytes()).raise_for_status()
                client.post("/page/answer", json={}).raise_for_status()
                waits = []
                while client.get("/page/state").json()["progress"]["running"]:
                    waits.append(timed(look_up, texts[len(waits) % len(texts)]))
                busy.append(max(waits))
        finally:
            server.terminate()
    yield "a look-up over HTTP; the health route plus the library call", ours, floor
    yield "the slowest look-up while 100,000 rows are corrected; an idle look-up", busy, ours


def figures(ours: Iterable[float], theirs: Iterable[float]) -> dict[str, str]:
    ratios = np.array(theirs) / np.array(ours)
    times = {name: f"{1000 * np.median(side):,.1f}" for name, side in (("cbr, ms", ours), ("peer, ms", theirs))}
    return times | {"peer / cbr": f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (addresses, top_ten, retaining, serving)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", default=sys.executable)
    parser.add_argument("--splink", action="store_true", help="also run Splink, the slow peer")
    parser.add_argument("--cbrkit")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for name in options.parts or parts for row in parts[name](Path(folder), options))
        print_table("work; peer", [(work, figures(ours, theirs)) for work, ours, theirs in rows])
