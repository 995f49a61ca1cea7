"""The tables in docs/accuracy.md: each corpus scored by models that never saw it.

python -m training.models --data DIR --folds FOLDS
python -m benchmarks.accuracy --data DIR --folds FOLDS [--profile fast]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.tables import markdown
from firstwire.evaluation.clusters import b_cubed_by_story
from firstwire.evaluation.corpus import stream_of
from firstwire.evaluation.cost import NIST, shares
from firstwire.evaluation.runs import Run
from firstwire.learned.fitting.corpora import shortened
from firstwire.messages.vectors import Vector
from firstwire.readers.api import read_labelled
from firstwire.representations import views
from firstwire.settings import Settings
from training.models import corpus_files, fold_model

TASKS = ("detect", "cluster", "track", "link")
COLUMNS = ("first story", "B³ on arrival", "B³ of `cluster`", "track", "link")
DRAWS = 400


def _without(story, terms=0, marks=0):
    """Drops the terms that have one of `terms`' marks, and clears `marks` from the rest."""
    vector = story.vectors["views"]
    given = np.frombuffer(vector.marks, np.uint16)
    arrays = vector.value_array(), vector.term_array(), given & ~np.uint16(marks)
    return replace(
        story, vectors=story.vectors | {"views": Vector(*(a[given & terms == 0].tobytes() for a in arrays))}
    )


ABLATIONS = {
    "headline marks": lambda story: _without(story, marks=views.HEADLINE),
    "lead marks and positions": lambda story: _without(story, marks=views.LEAD | 15 << views.POSITION_SHIFT),
    "capitalised words": lambda story: _without(story, terms=views.NAME),
    "numbers": lambda story: _without(story, terms=views.NUMBER),
    "word pairs": lambda story: _without(story, terms=views.PAIR),
    "weekdays and months": lambda story: _without(story, terms=views.WHEN),
    "entity types": lambda story: _without(story, marks=views.PERSON | views.PLACE | views.ORGANISATION),
    "publication times": lambda story: replace(story, time=0.0, story=replace(story.story, published=None)),
}


def _redraws(count):
    """How often each event is taken in each resampling."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), DRAWS)


def _min_costs(result):
    order = np.argsort(-result.trials.scores)
    scores, targets = result.trials.scores[order], result.trials.targets[order]
    parts, units = shares(result.trials)[order], np.unique(result.units, return_inverse=True)[1][order]
    last_of_ties = np.append(scores[1:] != scores[:-1], True)
    for taken in _redraws(units.max() + 1):
        hits, alarms = (np.cumsum(parts * taken[units] * side)[last_of_ties] for side in (targets, ~targets))
        yield min(1, np.min(np.dot(NIST.weights(0), [1 - hits / hits[-1], alarms / alarms[-1]])))


def _b_cubeds(events, result):
    scored = events[events >= 0]
    taken = _redraws(scored.max() + 1)
    precision, recall = (
        taken @ np.bincount(scored, each) for each in b_cubed_by_story(events, result.clusters)
    )
    return 2 * precision * recall / (precision + recall) / (taken @ np.bincount(scored))


def _run(stream, settings):
    return Run(stream, settings, TASKS, lambda items, *_: items)


def _results(run):
    return [dict(getattr(run, task)())[task] for task in TASKS]


def _figures(results):
    detect, cluster, track, link = (result.figures for result in results)
    best = [detect["min_cost"], detect["b3_f1"], cluster["b3_f1"], track["min_cost"], link["min_cost"]]
    return [*best, detect["cost"], track["cost"], link["cost"]]


def _row(name, figures, draws=None):
    cells = [f"{figure:.3f}" for figure in figures]
    if draws is not None:
        cells[:5] = [
            f"{cell} ±{1.96 * spread:.3f}" for cell, spread in zip(cells, np.std(draws, axis=1), strict=False)
        ]
    return {"": name, **dict(zip(COLUMNS, cells, strict=False)), "costs as decided": " / ".join(cells[5:])}


def measure(data, folds, profile):
    whole, redrawn, others = {}, {}, defaultdict(list)
    for name, path in corpus_files(data).items():
        model = {} if profile == "classic" else {"learned.model": str(fold_model(folds, profile, name))}
        settings, labelled = Settings.of(profile, {"evaluate.passes": 1, **model}), read_labelled(path)
        brief = [(shortened(story), label) for story, label in labelled]
        others["brief"].append(_figures(_results(_run(stream_of(brief, settings), settings))))
        stream = stream_of(labelled, settings)
        run = _run(stream, settings)
        detect, cluster, track, link = results = _results(run)
        whole[name], clusterings = (
            _figures(results),
            [_b_cubeds(stream.events, each) for each in (detect, cluster)],
        )
        redrawn[name] = [
            list(_min_costs(detect)),
            *clusterings,
            list(_min_costs(track)),
            list(_min_costs(link)),
        ]
        stories = run.stories
        for view, change in ABLATIONS.items() if profile == "accurate" else ():
            run.stories = list(map(change, stories))
            others[f"without {view}"].append(_figures(_results(run)))
    yield from (_row(name, whole[name], redrawn[name]) for name in whole)
    yield _row("**mean**", np.mean(list(whole.values()), axis=0), np.mean(list(redrawn.values()), axis=0))
    yield from (_row(f"mean, {name}", np.mean(figures, axis=0)) for name, figures in others.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="a folder with events/")
    parser.add_argument("--folds", type=Path, required=True)
    parser.add_argument("--profile", action="append")
    options = parser.parse_args()
    for chosen in options.profile or ("accurate", "fast", "classic"):
        print(f"\n### `{chosen}`\n\n{markdown(measure(options.data, options.folds, chosen))}", flush=True)
