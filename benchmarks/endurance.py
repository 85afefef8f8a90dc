"""Memory and disk over many retrains, under reads, writes and deletions."""

import argparse
from pathlib import Path

import psutil

from benchmarks.routes import Traffic
from benchmarks.serving import meanwhile
from benchmarks.stage import print_table, staged
from tests.support.service import ADMIN_KEY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="filmtrust")
    parser.add_argument("--retrains", type=int, default=50)
    options = parser.parse_args()
    with staged(options.data, options.set, "sqlite") as stage:
        traffic = Traffic(stage.folder / "train.csv")
        server = stage.site.serve(log_level="warning", erasure_seconds=10, retry_window_seconds=0)
        client = server.client(ADMIN_KEY)

        def visit() -> None:
            # Visitors are deleted again, so that the data itself does not grow.
            row = traffic.rating(f"visitor-{traffic.rating()['user_id']}")
            client.post("/ratings", json=row).raise_for_status()
            client.get(f"/users/{row['user_id']}/recommendations").raise_for_status()
            client.delete(f"/users/{row['user_id']}").raise_for_status()

        rows = []
        with meanwhile(visit, every=0.05):
            for done in range(1, options.retrains + 1):
                server.train()
                if done % 10 == 0:
                    api = psutil.Process(server.process.pid)
                    sizes = [one.memory_info().rss / 2**20 for one in (api, *api.children())]
                    disk = sum(file.stat().st_size for file in stage.site.data_dir.rglob("*"))
                    rows.append((done, *sizes, disk / 2**20))
    print_table(options.set, ["retrains", "API MB", "trainer MB", "disk MB"], rows)


if __name__ == "__main__":
    main()
