"""The papers' two representations: counts of stemmed words, and counts of entities."""

from typing import NamedTuple

import numpy as np

from firstwire.compiled import Floats, Ints, Terms, kernel
from firstwire.messages.vectors import Annotated, Vector, term_id
from firstwire.representations.probing import empty_table, find
from firstwire.representations.tokens import STOP, Tokenizer
from firstwire.settings import Settings


@kernel
def _tally(tokens: Terms) -> tuple[Floats, Terms, Terms]:
    """The counts of terms that are no stop words, those terms, and the span of each one's first use."""
    counts, terms = np.zeros(len(tokens), np.float32), np.empty(len(tokens), np.uint32)
    spans, table, found = np.empty((len(tokens), 2), np.uint32), empty_table(len(tokens)), 0
    for start, end, term, flags in tokens:
        if not flags & STOP:
            slot = find(table, terms, term)
            if table[slot] < 0:
                table[slot], terms[found], spans[found, 0], spans[found, 1] = found, term, start, end
                found += 1
            counts[table[slot]] += 1
    return counts[:found], terms[:found], spans[:found]


class Counted(NamedTuple):
    vector: Vector
    text: str
    spans: Terms  # where in `text` each term first comes

    def spellings(self, places: Ints | None = None) -> list[str]:
        starts, ends = (self.spans if places is None else self.spans.take(places, 0)).T.tolist()
        return [self.text[start:end] for start, end in zip(starts, ends, strict=True)]


class Words:
    uses_entities: bool = False

    def __init__(self, settings: Settings) -> None:
        self._tokenize = Tokenizer()

    def count(self, story: Annotated) -> Counted:
        # The body leads because its spellings are the ones to show: headlines are often in capitals.
        text = f"{story.story.text}\n{story.story.title}\n{story.story.dateline or ''}"
        counts, terms, spans = _tally(self._tokenize(text))
        return Counted(Vector(counts.tobytes(), terms.tobytes()), text, spans)

    def extract(self, story: Annotated) -> Vector:
        return self.count(story).vector

    def words(self, story: Annotated) -> dict[int, str]:
        counted = self.count(story)
        return dict(zip(counted.vector.term_array().tolist(), counted.spellings(), strict=True))


class Entities:
    uses_entities = True

    def __init__(self, settings: Settings) -> None:
        pass

    def extract(self, story: Annotated) -> Vector:
        return Vector.of_counts({entity.name.casefold(): entity.count for entity in story.entities})

    def words(self, story: Annotated) -> dict[int, str]:
        return {term_id(entity.name.casefold()): entity.name for entity in story.entities}
