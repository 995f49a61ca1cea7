"""`firstwire detect` beside the baselines, on one core and on two, and its start-up."""

from benchmarks.timing import FIRSTWIRE, cost_of, opening_of

BASELINE = ("-m", "benchmarks.baselines")
CONTESTANTS = {
    "TF-IDF baseline": ((*BASELINE, "tfidf"), 20_000),
    "detect --profile fast": ((*FIRSTWIRE, "detect", "--profile", "fast"), 20_000),
    "detect --profile classic": ((*FIRSTWIRE, "detect", "--profile", "classic"), 5000),
    "encoder baseline": ((*BASELINE, "encoder"), 200),
    "detect --profile accurate": ((*FIRSTWIRE, "detect"), 600),
    "River TextClust": ((*BASELINE, "river"), 400),
}
FEW = 10


def peers(data, folder):
    few = opening_of(data, "long", FEW, folder)
    for name, (command, count) in CONTESTANTS.items():
        cost_of(*command, few)  # fills the caches of models and compiled kernels
        start, whole = (
            cost_of(*command, few),
            cost_of(*command, opening_of(data, "long", count, folder), cores=1),
        )
        yield {
            "what": name,
            "stories": count,
            "per CPU-second": (count - FEW) / (whole.cpu - start.cpu),
            "start-up s": start.wall,
            "peak MB": whole.megabytes,
        }
    yield {"what": "--help", "start-up s": min(cost_of(*FIRSTWIRE, "--help").wall for _ in range(3))}


def cores(data, folder, count=1000):
    few, many = (opening_of(data, "long", size, folder) for size in (FEW, count))
    for allowed in (1, 2):
        start, whole = (cost_of(*FIRSTWIRE, "detect", file, cores=allowed) for file in (few, many))
        yield {"cores": allowed, "accurate, stories a second": (count - FEW) / (whole.wall - start.wall)}
