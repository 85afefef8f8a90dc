"""Runs every benchmark in turn, and prints the tables of docs/benchmarks.md."""

import argparse
import subprocess
import sys

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", help="the folder of public data sets")
parser.add_argument("--peer-python", required=True, help="a Python that has the peer libraries")
options = parser.parse_args()
peers = ("--peer-python", options.peer_python)

for name, *arguments in (
    ("accuracy", options.data, "--models", "hybrid", "svd"),
    ("foldin", options.data),
    ("ranking", options.data, *peers),
    ("training", options.data, *peers),
    ("serving", options.data),
    ("serving", options.data, "--sets", "generated-1m", "generated-10m"),
    ("files",),
    ("experiments",),
    ("endurance", options.data),
):
    print(f"\n# {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
