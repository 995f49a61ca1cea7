"""The tokeniser, weights, index and event book, against plain versions and cases worked by hand."""

import math
import random

import numpy as np
import pytest

from firstwire.detection.events import EventBook
from firstwire.errors import InputError
from firstwire.explain import _most_telling
from firstwire.messages.vectors import Vector, term_id
from firstwire.representations.index import InvertedIndex
from firstwire.representations.ltc import Ltc
from firstwire.representations.tokens import TERM, Tokenizer, content_tokens
from firstwire.state import pack, unpack


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The ferries were sinking", ["ferri", "sink"]),
        ("U.S. and US paid $3,400.5", ["us", "us", "paid", "3400.5"]),
        ("José's CAFÉ closed.A day", ["jose", "cafe", "close", "day"]),
        ("北京大学 ok", ["北京", "京大", "大学", "ok"]),
        ("Паром 😀 затонул\ud800", ["паром", "затонул"]),
        ("", []),
    ],
)
def test_terms(text, terms):
    tokenize = Tokenizer()
    for _cached in range(2):
        assert content_tokens(tokenize(text))[:, TERM].tolist() == list(map(term_id, terms))


def test_ltc_follows_the_formula():
    ltc = Ltc()
    for counts in ({"a": 1, "b": 1}, {"b": 1}, {"c": 1}):
        ltc.count(Vector.of_counts(counts))
    a, b = (1 + math.log2(4)) * math.log2(4 / 2), 1 * math.log2(4 / 3)
    story = Vector.of_counts({"a": 4, "b": 1})
    assert ltc.read(story).values == pytest.approx(np.array([a, b]) / math.hypot(a, b))
    assert [each.tolist() for each in ltc.weigh(story, top=1)] == [[term_id("a")], [1]]


def test_static_idf_ignores_the_stream_and_old_terms_fade():
    static, fading, rare = Ltc(adaptive=False), Ltc(memory=100), Vector.of_counts({"rare": 1})
    static.read(rare)
    assert static.state()["stories"] == 0
    fading.read(rare)
    for _ in range(200):
        fading.read(Vector.of_counts({"common": 1}))
    assert len(fading.state()["cells"]) == 1


@pytest.mark.parametrize("size", [0, 1, 40, 41, 300])
def test_the_most_telling_terms_equal_a_stable_sort(size):
    counts, idf = np.random.default_rng(size).integers(1, 6, (2, size)).astype(np.float32)
    expected = np.argsort(-(1 + np.log2(counts)) * (1 + idf), kind="stable")[:40]
    assert _most_telling(counts, idf).tolist() == expected.tolist()


@pytest.mark.parametrize("window", [1, 7, 300])
def test_index_equals_a_scan(window):
    draw, index, kept, number = np.random.default_rng(window), InvertedIndex(window), {}, 0
    for step in range(500):
        places = draw.choice(80, draw.integers(40), replace=False)
        terms, weights = (
            (places << 14).astype(np.uint32),
            draw.random(len(places), np.float32),
        )  # they share buckets
        dense = np.zeros(80)
        dense[places] = weights
        expected = {old: dot for old, vector in kept.items() if (dot := vector @ dense)}
        assert dict(zip(*index.search(terms, weights), strict=True)) == pytest.approx(expected, rel=1e-4)
        number += int(draw.choice([1, 1, 1, 3]))
        index.add(number, terms, weights)
        kept = {old: vector for old, vector in kept.items() if old > number - window} | {number: dense}
        if step % 97 == 0:
            state, index = unpack(pack(index.state())), InvertedIndex(window)
            index.restore(state)


def test_event_book_equals_a_dictionary_and_never_reuses_an_id():
    draw, book, events, merged_into, seq = random.Random(1), EventBook(12), {}, {}, -1
    issued = set()
    for _ in range(2000):
        seq += draw.choice([1, 1, 1, 2, 15])
        joins, merges = (draw.choice([None, *events]) for _ in range(2))
        event, merged = book.record(seq, joins, merges)
        if joins is None or event not in events.values():
            assert event not in issued
        issued.add(event)
        if merged:
            assert {event, merged} == {events[joins], events[merges]} and event < merged
            merged_into = {old: event if new == merged else new for old, new in merged_into.items()} | {
                merged: event
            }
        events = {old: event if its == merged else its for old, its in events.items() if old > seq - 12} | {
            seq: event
        }
        assert {old: book.event_of(old) for old in events} == events
        assert all(
            book.resolve(old) == new for old, new in merged_into.items() if new == event == events.get(joins)
        )
    with pytest.raises(InputError, match="no story among the last 12"):
        book.resolve(1)


def test_a_shallow_search_sees_each_terms_newest_postings():
    index, term, one = InvertedIndex(50), np.array([7], np.uint32), np.ones(1, np.float32)
    for number in range(80):
        index.add(number, term + np.uint32(number % 2 << 16), one * number)
    assert [each.tolist() for each in index.search(term, one, depth=3)] == [[78, 76, 74]] * 2
