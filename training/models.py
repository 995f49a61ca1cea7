"""Fits the shipped models, and with --folds one more for each corpus that has never seen that corpus.

python -m training.models --data DIR [--folds DIR] [--profile fast]
"""

import argparse
from pathlib import Path

from firstwire.learned.fitting.corpora import Corpus, corpora_from
from firstwire.learned.fitting.fit import fit_model, untrained
from firstwire.learned.model import shipped
from firstwire.readers.api import read_labelled
from firstwire.settings import Settings
from training.beats import beats
from training.labelled import for_networks

PROFILES = ("fast", "accurate")
_BEAT_WEIGHT = 2.0
_SPAN_WEIGHT = 0.5  # the spans are of only two kinds of news, and must not outweigh the other kinds


def corpus_files(data: Path) -> dict[str, Path]:
    return {path.name.partition(".")[0]: path for path in sorted((data / "events").iterdir())}


def fold_model(folds: Path, profile: str, held_out: str) -> Path:
    return folds / f"{profile}-without-{held_out}.model"


def unscored_lessons(spans: list[list[Corpus]]) -> list[Corpus]:
    """What every model learns from, given each span with its altered copies."""
    copies = [copy._replace(weight=copy.weight * _SPAN_WEIGHT) for span in spans for copy in span]
    return copies + beats([span[0] for span in spans], _BEAT_WEIGHT)


def main(data: Path, folds: Path | None = None, profile: str | None = None) -> None:
    for name in [profile] if profile else PROFILES:
        settings = Settings.of(name)
        corpora = {
            each: corpora_from(read_labelled(path), settings) for each, path in corpus_files(data).items()
        }
        spans = unscored_lessons([corpora_from(span, settings) for span in for_networks(data)])
        outputs = {None: shipped(settings.learned.neural)}
        if folds:
            folds.mkdir(parents=True, exist_ok=True)
            outputs |= {each: fold_model(folds, name, each) for each in corpora}
        for held_out, output in outputs.items():
            lessons = [copy for each, copies in corpora.items() if each != held_out for copy in copies]
            fit_model(lessons + spans, untrained(settings.learned.neural)).save(output)
            print(f"wrote {output.name}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="a folder with events/ and streams/")
    parser.add_argument("--folds", type=Path, help="where to keep the held-out models")
    parser.add_argument("--profile", choices=PROFILES)
    main(**vars(parser.parse_args()))
