"""The running system's parts of `make bench`."""

from itertools import islice

import firstwire
from benchmarks import systems
from benchmarks.timing import STREAMS, opening_of
from benchmarks.workloads import SIZES, WARM_UP, warm_up_of, workloads

# Profile, length, number of stories timed, and how many of the workloads are run, if not all.
RUNS = (("accurate", "long", 600, 1), *(("fast", length, size, None) for length in STREAMS for size in SIZES))


def _stories(data, folder, length, count):
    return firstwire.read(opening_of(data, length, count + WARM_UP, folder))


def throughput(data, folder):
    with systems.local_broker() as broker:
        for profile, length, count, chosen in RUNS:
            stories = _stories(data, folder, length, count)
            loads = list(islice(workloads(stories, profile, folder), chosen))
            work = warm_up_of(stories), loads, profile
            found = (
                systems.in_memory(*work),
                list(systems.backlogs(*work)),
                list(systems.backlogs(*work, broker)),
            )
            for load, memory, *logs in zip(loads, *found, strict=True):
                row = {"task": load.task, "profile": profile, "stories": length}
                row |= {"input": f"{load.count:,} {load.unit}", "in memory, CPU ms": memory}
                for log, (rate, cpu) in zip(("embedded", "Kafka"), logs, strict=True):
                    row |= {
                        f"{log}, CPU ms": sum(cpu.values()) - cpu.get("broker", 0),
                        f"{log}, a second": rate,
                    }
                yield row | {"Kafka, CPU ms by process": ", ".join(f"{n} {cpu[n]:.2f}" for n in sorted(cpu))}


def response(data, folder):
    stories = _stories(data, folder, "long", 500)
    yield {"log": "embedded", **systems.latency(stories, "accurate")}
    with systems.local_broker() as broker:
        yield {"log": "Kafka", **systems.latency(stories, "accurate", broker)}


def disk(data, folder):
    sizes = systems.disk(_stories(data, folder, "long", 44_000), "fast", rounds=11)
    yield {f"MB at {4000 * number:,}": size for number, size in enumerate(sizes, 1)}
