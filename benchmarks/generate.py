"""Writes events.csv and trust.csv of a synthetic site, to try a size that no public set has."""

import argparse
from pathlib import Path

import pyarrow
from pyarrow import csv

from app.rules import now_microseconds
from app.synthetic import EVENT_TYPES, generate, generate_events
from benchmarks.datasets import TRUST_HEADER

EVENT_HEADER = ("user_id", "item_id", "type", "timestamp")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=50_000_000)
    parser.add_argument("--users", type=int, default=2_000_000)
    parser.add_argument("--items", type=int, default=500_000)
    parser.add_argument("--edges", type=int, default=5_000_000)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    trust = generate(0, options.users, options.items, options.edges).trust
    csv.write_csv(pyarrow.table([*trust], TRUST_HEADER), options.folder / "trust.csv")
    days = generate_events(options.events, options.users, options.items, now_microseconds())
    with (options.folder / "events.csv").open("wb") as file:
        for day, (users, items, types, times) in enumerate(days):
            columns = [users, items, pyarrow.array(EVENT_TYPES).take(types), times // 10**6]
            layout = csv.WriteOptions(include_header=day == 0, quoting_style="none")
            csv.write_csv(pyarrow.table(columns, EVENT_HEADER), file, layout)


if __name__ == "__main__":
    main()
