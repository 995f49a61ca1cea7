"""Why two stories go together: the entities and terms that they share, and those that are new."""

import msgspec
import numpy as np

from firstwire.compiled import Floats, Ints, kernel
from firstwire.messages.events import Why
from firstwire.messages.vectors import Annotated
from firstwire.representations.counts import Words
from firstwire.representations.ltc import Ltc
from firstwire.settings import Settings
from firstwire.state import State

_TELLING_TERMS = 40
_SHOWN = 8


class _Gist(msgspec.Struct, array_like=True, gc=False):
    terms: bytes
    telling: bytes  # the heaviest terms, heaviest first
    words: str  # how those are spelled, a line each
    entities: str  # likewise


@kernel
def _most_telling(counts: Floats, idf: Floats) -> Ints:
    """The places of the heaviest terms, heaviest first. The first of equals wins."""
    places, weights = np.empty(_TELLING_TERMS + 1, np.int64), np.empty(_TELLING_TERMS + 1, np.float32)
    for place, count in enumerate(counts):
        # Adding 1 keeps terms in order of frequency while the stream is too young for IDF to tell.
        weight, rank = np.float32(1 + np.log2(count)) * np.float32(1 + idf[place]), min(place, _TELLING_TERMS)
        while rank and weights[rank - 1] < weight:
            places[rank], weights[rank] = places[rank - 1], weights[rank - 1]
            rank -= 1
        places[rank], weights[rank] = place, weight
    return places[: min(len(counts), _TELLING_TERMS)]


class Explainer:
    """Keeps the gist of the last `window` stories. It serves every method, since it reads only the text."""

    def __init__(self, settings: Settings, window: int) -> None:
        self._window = window
        self._words = Words(settings)
        self._ltc = Ltc(settings.weighting.memory)
        self._gists: dict[int, _Gist] = {}

    def read(self, story: Annotated) -> None:
        counted = self._words.count(story)
        vector = counted.vector
        self._ltc.count(vector)
        terms = vector.term_array()
        telling = _most_telling(vector.value_array(), self._ltc.idf(terms))
        entities = sorted(story.entities, key=lambda entity: -entity.count)
        self._gists[story.seq] = _Gist(
            vector.terms,
            terms.take(telling).tobytes(),
            "\n".join(counted.spellings(telling)),
            "\n".join([entity.name for entity in entities]),
        )
        while (oldest := next(iter(self._gists))) < story.seq - self._window:
            del self._gists[oldest]

    def why(self, seq: int, beside: int | None) -> Why:
        """Story `seq` beside another. Beside none, or one that has left the window, all of it is new."""
        nothing = _Gist(b"", b"", "", "")
        gist = self._gists.get(seq, nothing)
        other = nothing if beside is None else self._gists.get(beside, nothing)
        why = Why([], [], [], [])
        other_names = [set(name.split()) for name in other.entities.casefold().splitlines()]
        other_parts = set().union(*other_names)
        for name in gist.entities.splitlines():
            parts = set(name.casefold().split())
            shared = not parts.isdisjoint(other_parts) and any(
                parts <= known or known <= parts for known in other_names
            )
            (why.shared_entities if shared else why.new_entities).append(name)
        del why.shared_entities[_SHOWN:], why.new_entities[_SHOWN:]
        named = set(" ".join(why.shared_entities + why.new_entities).casefold().split())
        other_terms = set(memoryview(other.terms).cast("I"))
        for term, word in zip(memoryview(gist.telling).cast("I"), gist.words.splitlines(), strict=True):
            listed = why.shared_terms if term in other_terms else why.new_terms
            if len(listed) < _SHOWN and word.casefold() not in named:
                listed.append(word)
        return why

    def state(self) -> State:
        return {"ltc": self._ltc.state(), "gists": self._gists}

    def restore(self, state: State) -> None:
        self._ltc.restore(state["ltc"])
        self._gists = msgspec.convert(state["gists"], dict[int, _Gist])
