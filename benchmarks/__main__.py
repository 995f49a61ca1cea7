"""Measures speed, beside the baselines, and prints a table for each part.

python -m benchmarks --data DIR [PART...]
"""

import argparse
import sys
import tempfile
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks import peers, running, scale, tasks
from benchmarks.tables import markdown

PARTS = {
    part.__name__: part
    for part in (
        peers.peers,
        peers.cores,
        tasks.tasks,
        running.throughput,
        running.response,
        running.disk,
        scale.trackers,
        scale.window,
        scale.soak,
        scale.services_soak,
    )
}


def _measure(name, data):
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for row in PARTS[name](data, Path(folder)):
            print(row, file=sys.stderr)  # a part can take minutes
            rows.append(row)
        return markdown(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="a folder with streams/")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part named {min(unknown)}")
    failed = []
    for name in options.parts or PARTS:
        started = time.monotonic()
        with ProcessPoolExecutor(1, get_context("fork")) as fresh:  # no part inherits another's memory
            try:
                table = fresh.submit(_measure, name, options.data).result()
            except Exception:  # the other parts are still worth their time
                table = traceback.format_exc()
                failed.append(name)
        print(f"\n## {name}, in {time.monotonic() - started:.0f} s\n\n{table}", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
