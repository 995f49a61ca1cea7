"""The running system's parts of `make bench`."""

import firstwire
from benchmarks import systems
from benchmarks.timing import opening_of

# Profile, length and number of stories timed.
RUNS = (
    ("accurate", "long", 600),
    ("fast", "long", 1000),
    ("fast", "long", 10_000),
    ("fast", "short", 5000),
)


def _stories(data, folder, length, count):
    return firstwire.read(opening_of(data, length, count + systems.WARM_UP, folder))


def throughput(data, folder):
    with systems.local_broker() as broker:
        for profile, length, count in RUNS:
            stories = _stories(data, folder, length, count)
            row = {"profile": profile, "stories": f"{count:,} {length}"}
            row["in memory, CPU ms"] = sum(systems.in_memory(stories, profile).values())
            for log, place in (("embedded", None), ("Kafka", broker)):
                found = systems.backlog(stories, profile, place)
                row |= {
                    f"{log}, CPU ms": found["our_cpu_ms"],
                    f"{log}, a second": found["stories_per_second"],
                }
            yield row | {
                "Kafka, CPU ms by process": ", ".join(f"{n} {ms:.2f}" for n, ms in found["cpu_ms"].items())
            }


def response(data, folder):
    stories = _stories(data, folder, "long", 500)
    yield {
        "log": "embedded",
        **systems.latency(stories, "accurate"),
        "idle %": 100 * systems.idle(stories, "accurate", seconds=15),
    }
    with systems.local_broker() as broker:
        yield {"log": "Kafka", **systems.latency(stories, "accurate", broker)}


def disk(data, folder):
    sizes = systems.disk(_stories(data, folder, "long", 20_000), "fast")
    yield {f"MB at {2000 * number:,}": size for number, size in enumerate(sizes, 1)}
