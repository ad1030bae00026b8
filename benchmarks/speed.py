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
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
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
ADDRESS = "2457 n 58ht st, milwaukee"
# The work, and in each round our seconds and the peer's.
Row = tuple[str, Iterable[float], Iterable[float]]


def timed(work: Callable, *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def listed_lines() -> pl.Series:
    """The list's own rows as lines, with no mistakes."""
    listed = pl.read_csv(REFERENCE, infer_schema=False)
    street_line = pl.concat_str(listed.columns[1:-3], separator=" ", ignore_nulls=True)
    line = pl.format("{}, {}, {} {}", street_line, "city", "state", pl.col("zip").str.head(5))
    return listed.select(address=line).to_series().drop_nulls()


def addresses(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    def peer(name: str, queries: Path) -> float:
        return run(options.peers, SHARED / "tools" / "peers.py", name, REFERENCE, queries, folder / "peer.csv")[0]

    plain = folder / "plain.csv"
    listed_lines().sample(100_000, seed=1).to_frame().with_row_index("id").write_csv(plain)
    files = {"100,000 damaged rows": QUERIES, "100,000 of the list's own rows": plain}
    seconds, megabytes = defaultdict(list), {}
    for number in range(options.rounds):
        db = folder / f"{number}.db"
        seconds["import"].append(run(*CBR, "import", REFERENCE, "--db", db)[0])
        for name, queries in files.items():
            ours, megabytes[name] = run(*CBR, "correct", "--db", db, "--input", queries, "--output", folder / "out.csv")
            seconds[name].append(ours)
            seconds[name, "script"].append(peer("script", queries))
        if options.splink:
            seconds["splink"].append(peer("splink", QUERIES))
        ours, megabytes["cold"] = run(*CBR, "correct", "--db", db, ADDRESS)
        seconds["cold"].append(ours)
        seconds["libraries"].append(run(sys.executable, "-c", "import click, rapidfuzz, sqlite3")[0])

    for name in files:
        yield (
            f"correct {name}, in {megabytes[name]:.0f} MB; the RapidFuzz script",
            seconds[name],
            seconds[name, "script"],
        )
    damaged = "100,000 damaged rows"
    if options.splink:
        yield f"correct {damaged}; usaddress and Splink", seconds[damaged], seconds["splink"]
    yield "import; the script's whole run", seconds["import"], seconds[damaged, "script"]
    cold = f"one address, cold, in {megabytes['cold']:.0f} MB; importing click, RapidFuzz and sqlite3"
    yield cold, seconds["cold"], seconds["libraries"]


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


def looking_up(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    """No address is asked twice, so no answer comes from a cache."""
    texts, lines = iter(read_table(QUERIES)["address"]), listed_lines().to_list()
    ours, scans = [], []
    with Corrector.create(folder / "one.db", REFERENCE) as corrector:
        for _ in range(options.rounds):
            some = list(islice(texts, 200))
            ours.append(statistics.median(timed(corrector.correct, text) for text in some))
            nearest = partial(process.extractOne, choices=lines, scorer=distance.Indel.normalized_similarity)
            scans.append(statistics.median(timed(nearest, text.upper()) for text in some[:40]))
    yield "one warm `Corrector.correct`; RapidFuzz's `extractOne` over the list", ours, scans


def adding(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    vermont = ADDRESSES / "vermont"
    corrector = Corrector.create(folder / "vermont.db", vermont / "reference.csv.gz")
    texts, cases = iter(read_table(vermont / "queries.csv.gz")["address"]), corrector.base.to_frame()
    lines = (
        "{street} {street_type}, {city}".format(**own)
        for own in cases.drop_nulls("street_type").sample(99, seed=1).to_dicts()
    )

    def add(text: str) -> float:
        return timed(corrector.add, text) + timed(corrector.correct, text)

    add(f"90000 {next(lines)}")
    ours, look_ups = [], []
    for number in range(options.rounds):
        look_ups.append(statistics.median(timed(corrector.correct, next(texts)) for _ in range(100)))
        ours.append(statistics.median(add(f"{90001 + 5 * number + n} {next(lines)}") for n in range(5)))
    yield "add an address to Vermont's list, then correct it; 20 look-ups", ours, np.multiply(look_ups, 20)


@contextmanager
def served(db: Path) -> Iterator[httpx.Client]:
    command = [*CBR, "serve", "--db", db, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http\S+", server.stderr.readline())[0]
            # The server drops an idle connection after 5 s, which is also when httpx would.
            limits = httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=2)
            with httpx.Client(base_url=url, trust_env=False, timeout=300, limits=limits) as client:
                look_up(client, ADDRESS)
                yield client
        finally:
            server.terminate()


def look_up(client: httpx.Client, text: str) -> float:
    return timed(lambda: client.post("/api/correct", json={"address": text}).raise_for_status())


def serving(folder: Path, options: argparse.Namespace) -> Iterator[Row]:
    Corrector.create(db := folder / "served.db", REFERENCE).close()
    texts, times = iter(read_table(QUERIES)["address"]), defaultdict(list)

    def at_once(client: httpx.Client, some: list[str]) -> float:
        with ThreadPoolExecutor(20) as pool:
            bursts = [pool.map(partial(look_up, client), some[at : at + 20]) for at in range(0, len(some), 20)]
            return statistics.median(seconds for burst in bursts for seconds in burst)

    def suggest(text: str) -> float:
        return timed(lambda: client.get("/page/suggest", params={"text": text}).raise_for_status())

    with served(db) as client:
        for _ in range(options.rounds):
            some = list(islice(texts, 160))
            times["one"].append(statistics.median(look_up(client, text) for text in some[:60]))
            times["suggest"].append(statistics.median(suggest(text[: 6 + at % 9]) for at, text in enumerate(some[:60])))
            times["at once"].append(at_once(client, some[60:]))
        client.put("/page/upload/file?name=queries.csv.gz", content=QUERIES.read_bytes()).raise_for_status()
        client.post("/page/answer", json={}).raise_for_status()
        while client.get("/page/progress").json()["running"]:
            times["busy"].append(look_up(client, next(texts)))
        group = client.post("/page/review", json={"action": "show"}).json()["card"]
        for _ in range(options.rounds):
            times["beside"].append(statistics.median(look_up(client, text) for text in islice(texts, 60)))
            steps = []
            for _ in range(7):
                value = next((own["id"] for own in group["choices"]), "none")
                step = {"action": "decide", "row": group["row"], "value": value, "whole": True}
                step |= {name: group[name] for name in ("edition", "stamp")}
                reply = client.post("/page/review", json=step).raise_for_status()
                steps.append(reply.elapsed.total_seconds())
                group = reply.json()["card"]
            times["decide"].append(statistics.median(steps))
            pages = (client.get("/page/rows", params={"page": page}).raise_for_status() for page in range(1, 2000, 300))
            times["page"].append(statistics.median(own.elapsed.total_seconds() for own in pages))
    yield "a look-up among 20 at once over HTTP; 20 in turn", times["at once"], np.multiply(times["one"], 20)
    yield "a suggestion; one look-up over HTTP", times["suggest"], times["one"]
    yield (
        "a group's decision and the next card, of 100,000 rows; 50 such",
        times["decide"],
        np.multiply(times["beside"], 50),
    )
    yield "a page of 50 of those rows; one such look-up", times["page"], times["beside"]
    yield "the slowest look-up while those rows are answered; an idle one", [max(times["busy"])], times["one"]


def figures(ours: Iterable[float], theirs: Iterable[float]) -> dict[str, str]:
    ratios = np.array(theirs) / np.array(ours)
    times = {name: f"{1000 * np.median(side):,.1f}" for name, side in (("cbr, ms", ours), ("peer, ms", theirs))}
    return times | {"peer / cbr": f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"}


if __name__ == "__main__":
    # `top_ten` is first, as its scan has been three times as slow after the other parts, which flatters cbr.
    parts = {part.__name__: part for part in (top_ten, looking_up, serving, adding, addresses, retaining)}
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
