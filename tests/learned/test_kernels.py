"""Each kernel of the learned methods against a plain NumPy version."""

import numpy as np
import pytest
from scipy.special import expit

import firstwire
from firstwire.learned import candidates, cards, clusterer, detector, leanings, meanings, neighbours, pairs
from firstwire.learned.fitting.networks import blend
from firstwire.learned.lexicon import FRESH, KEY_NAME, SCARCE, VIEWS, Lexicon, count_echoes, weigh
from firstwire.learned.model import load_model, log_odds
from firstwire.messages.vectors import Annotated, Entity, Vector, term_id
from firstwire.representations import views


@pytest.fixture(params=range(5))
def draw(request):
    return np.random.default_rng(request.param)


def unit(vector):
    return vector / np.linalg.norm(vector)


def random_cards(draw, count=2, size=25):
    """Cards, with the same as dense arrays over a small vocabulary."""
    deck, weights, marks = (
        np.zeros(count, cards.CARD),
        np.zeros((count, 60)),
        np.zeros((count, 60), np.uint16),
    )
    vectors = draw.normal(size=(count, 384)) + draw.normal(size=384)
    for number, card in enumerate(deck):
        terms = draw.choice(60, size, replace=False)
        weights[number, terms], marks[number, terms] = (
            unit(draw.random(size)),
            draw.integers(1 << VIEWS, size=size),
        )
        arrays = (
            (terms << 12).astype(np.uint32),
            weights[number, terms].astype(np.float32),
            marks[number, terms],
        )
        cards.write(card, *arrays, vectors[number].astype(np.float32))
    deck["english"], deck["spread"] = 1, 1
    return deck, weights, marks, vectors


def spread_out(terms, weights):
    return np.bincount(terms >> 12, weights, 60)


def test_heaviest(draw):
    for count in (1, 5, 40, 99):
        weights = draw.integers(0, 20, 40).astype(np.float32) / 7
        assert cards.heaviest(weights, count).tolist() == sorted(np.argsort(-weights, kind="stable")[:count])


def test_pair_features(draw):
    deck, (a, b), marks, vectors = random_cards(draw)
    row = pairs.compare(deck[1], deck, np.array([0]))[0]
    in_view = marks[:, None, :] >> np.arange(VIEWS)[:, None] & 1
    masses, shared = (in_view @ np.square(np.array([a, b]) * part)[:, :, None] for part in (1, a * b > 0))
    assert row[[pairs.COSINE, pairs.CONTEXTS, pairs.HEAVIEST]] ** 2 == pytest.approx(
        [a @ b, a @ b, max(a * b)]
    )
    assert row[pairs.MEANING] == pytest.approx(unit(vectors[0]) @ unit(vectors[1]), abs=0.01)
    assert row[pairs.COVERED : pairs.CONFLICT] ** 2 == pytest.approx(
        (shared / (masses + 0.003)).ravel(), abs=1e-4
    )
    assert row[pairs.CONFLICT :] ** 4 == pytest.approx(np.prod(masses - shared, axis=0).ravel(), abs=1e-4)


def test_absorb_moves_the_context_and_combine_the_terms(draw):
    deck, (a, b), _, _ = random_cards(draw)
    combined = deck.copy()
    cards.absorb(deck[0], deck[1], 0.5)
    cards.combine(combined[0], combined[1], 2.0)
    assert spread_out(*cards.terms_of(deck[0])) == pytest.approx(a, abs=1e-6)
    assert spread_out(*cards.context_of(deck[0])) == pytest.approx(unit(a + b / 2), abs=1e-6)
    assert spread_out(*cards.terms_of(combined[0])) == pytest.approx(unit(a + 2 * b), abs=1e-6)
    blended = pairs.compare(deck[0], deck, np.array([1]))[0, pairs.FROM_CONTEXT]
    assert blended**2 == pytest.approx(unit(a + b / 2) @ b, abs=1e-5)


def test_networks(draw):
    model = load_model(firstwire.Settings.of("fast"))
    rows = draw.normal(size=(20, pairs.FEATURES)).astype(np.float32)
    layers, (low, high) = model.link[:, :-2], model.link[:-3, -2:].T
    rows = rows.clip(np.maximum(low, model.near[:-3, -2]), np.minimum(high, model.near[:-3, -1]))
    plain = np.maximum(rows.clip(low, high) @ layers[:-3] + layers[-3], 0) @ layers[-2] + layers[-1, 0]
    assert log_odds(model.link, rows) == pytest.approx(plain, abs=1e-3)
    assert log_odds(model.link, rows + 1e6) == pytest.approx(log_odds(model.link, high[None].copy())[0])
    mixed = log_odds(blend([model.link, model.near], [0.25, 0.75]), rows)
    assert mixed == pytest.approx(0.25 * plain + 0.75 * log_odds(model.near, rows), abs=1e-3)


def test_a_term_weighs_less_as_the_stream_repeats_it():
    lexicon, term_weights = Lexicon(), load_model(firstwire.Settings.of("fast")).term_weights

    def weights(words, learn):
        vector = Vector.of_counts(dict.fromkeys(words, 1))
        described = lexicon.describe(Vector(vector.values, vector.terms, bytes(2 * len(words))), learn)
        found = weigh(term_weights, described.kinds, described.traits)
        assert found == pytest.approx(
            np.exp((term_weights[described.kinds] * described.traits).sum(axis=1)), rel=1e-5
        )
        return found

    for _ in range(50):
        weights(["zorvath"], learn=True)
    worn, fresh, everyday = weights(["zorvath", "quillon", "year"], learn=False)
    assert fresh > 2 * worn and fresh > 2 * everyday


def test_views_mark_each_term():
    story = firstwire.Story(title="Ferry sinks", text="The ferry of Ana Quillon sank on Monday with 12 crew.")
    annotated = Annotated(seq=0, story=story, entities=[Entity("Ana Quillon", "person")])
    vector = views.Views(firstwire.Settings()).extract(annotated)
    marks = np.frombuffer(vector.marks, np.uint16) % views.LOWER_CASE
    found = dict(zip(vector.term_array(), zip(vector.value_array(), marks, strict=True), strict=True))
    assert found[term_id("ferri")] == (2, views.HEADLINE | views.LEAD)
    assert found[term_id("quillon")] == (1, views.LEAD | views.NAME | views.PERSON)
    assert found[term_id("12")] == (1, views.LEAD | views.NUMBER)
    assert found[term_id("monday")][1] & views.WHEN
    assert np.count_nonzero(marks & views.PAIR) == 4  # ferry sinks, Ana Quillon, Quillon sank, 12 crew


def test_echoes_do_not_wear_a_term_out():
    lexicon, term_weights = Lexicon(), load_model(firstwire.Settings.of("fast")).term_weights
    counts = Vector.of_counts({"zorvath": 1, "quillon": 1})
    vector = Vector(counts.values, counts.terms, bytes(4))
    for _ in range(50):
        lexicon.describe(vector)
        count_echoes(lexicon.table, vector.term_array().copy(), np.array([0, 0.98], np.float32))
    described = lexicon.describe(vector, learn=False)
    worn, echoed = weigh(term_weights, described.kinds, described.traits)
    assert echoed > 2 * worn


def test_meanings(draw):
    words, weights = draw.integers(-127, 128, (9, 16), np.int8), draw.random(12, np.float32)
    rows, centre = draw.integers(-1, 12, 12), draw.normal(size=16).astype(np.float32) / 8
    known, before = (rows >= 0) & (rows < 9), centre.copy()
    summed = meanings.sum_of_words(words, rows, weights)
    assert summed == pytest.approx(weights[known] @ words[rows[known]], abs=1e-3)
    assert not meanings.centred(0 * summed, centre, 70).any() and (centre == before).all()
    assert meanings.centred(summed, centre, 70) == pytest.approx(unit(summed) - before, abs=1e-5)
    assert centre == pytest.approx(0.99 * before + 0.01 * unit(summed), abs=1e-5)


def test_most_alike(draw):
    deck, _, _, vectors = random_cards(draw, 13)
    deck["seq"], recent = np.arange(13), np.zeros((8, 384), np.int8)
    recent[np.arange(4, 12) % 8] = deck["meaning"][4:12]
    likeness = np.array([unit(vector) @ unit(vectors[12]) for vector in vectors[4:12]])
    found = meanings.most_alike(deck[12], recent, 8, 3)
    assert np.sort(likeness[found - 4]) == pytest.approx(np.sort(likeness)[-3:], abs=0.01)
    assert deck[12]["usual"] == pytest.approx(likeness.sum() / 13, abs=0.01)


def test_leanings(draw):
    by_term, weights = draw.normal(size=(9, 3)).astype(np.float32), draw.random(12, np.float32)
    rows, usual = draw.integers(-1, 9, 12), draw.normal(size=3).astype(np.float32)
    plain, before = unit(weights)[rows >= 0] @ by_term[rows[rows >= 0]], usual.copy()
    assert not leanings.leanings_of(by_term, np.full(12, -1), weights, usual, 80).any()
    assert leanings.leanings_of(by_term, rows, weights, usual, 80) == pytest.approx(plain - before, abs=1e-5)
    assert usual == pytest.approx(0.99 * before + 0.01 * plain, abs=1e-5)


def test_a_pairs_leaning(draw):
    deck = random_cards(draw, 4)[0]
    deck["leanings"] = draw.normal(size=(4, 3))
    deck["time"] = 1e9, 0, 1e9 + 3600 * 90, 1e9 + 3600 * 100
    rows, both = pairs.compare(deck[3], deck, np.arange(3)), deck["leanings"][:3] + deck["leanings"][3]
    apart = (np.log([101, np.e**3, 11]) - 3) / 2  # no time counts as the usual time
    assert rows[:, pairs.LEANING] == pytest.approx(both[:, 0] + both[:, 1] * apart, abs=1e-5)


def stream_of_cards(draw):
    """Stories 40 to 70 in a ring, as a window of 30 has them, with the events of all but the last."""
    deck, _, _, vectors = random_cards(draw, 32)
    seqs, rows = np.arange(40, 71), draw.integers(0, 5, 30)
    deck["seq"][seqs % 31] = seqs
    found = draw.permutation(seqs[:-1])[:14], -np.sort(-draw.normal(0, 3, 14)).astype(np.float32)
    return deck, {seq: unit(vectors[seq % 31]) for seq in seqs}, rows, *found


def test_candidate_events(draw):
    deck, vectors, rows, found, odds = stream_of_cards(draw)
    deck["seq"][(skipped := min(set(range(40, 70)) - set(found))) % 31] -= 31
    setting, seqs = draw.random(neighbours.SETTING_FEATURES, np.float32), found % 30
    leaders, table, _ = candidates.candidate_events(deck, 70, found, odds, setting, rows, np.bincount(rows))
    leaders %= 30
    assert rows[leaders].tolist() == list(dict.fromkeys(rows[seqs[odds > -4]]))[:3]
    for event, features in zip(rows[leaders], table, strict=True):
        own = odds[rows[seqs] == event]
        unmet = [-5] * (min(np.count_nonzero(rows == event), 8) - len(own))
        support, bounded = expit(own).sum(), own.clip(-6, 6)
        members = [seq for seq in range(40, 70) if rows[seq % 30] == event and seq != skipped]
        centre = np.mean([vectors[seq] for seq in members], axis=0)
        plain = (
            bounded[0],
            np.mean([*bounded, *unmet]),
            support / (expit(odds).sum() + 0.3),
            np.log1p(support),
            bounded[0] - odds[0].clip(-6, 6),
            np.log(np.count_nonzero(rows == event)),
            unit(centre) @ vectors[70],
            np.linalg.norm(centre),
            0,
            *setting[[neighbours.PACE, neighbours.FLOOD, neighbours.DATED, neighbours.NARROWNESS]],
        )
        assert features == pytest.approx(plain, abs=5e-3)
        rounded = [candidates.TO_CENTRE, candidates.COHESION]  # meanings are stored in bytes
        assert np.delete(features, rounded) == pytest.approx(np.delete(plain, rounded), abs=1e-4)


def test_appraisal(draw):
    deck, _, rows, seqs, odds = stream_of_cards(draw)
    first, features = (
        load_model(firstwire.Settings.of("fast")).first,
        draw.random((14, pairs.FEATURES), np.float32),
    )
    setting, book = draw.random(neighbours.SETTING_FEATURES, np.float32), (rows, np.bincount(rows))
    found = detector.appraise(deck, 70, seqs, odds, features, setting, *book, first)
    events = candidates.candidate_events(deck, 70, seqs, odds, setting, *book)[1]
    assert found.first_features[0].tolist() == [
        *odds.clip(-10, 6)[[0, 1, 4, 8]],
        *features[0, list(detector._OF_NEAREST)],
        *features.max(axis=0)[list(detector._OF_ANY)],
        *events[0, candidates.SIZE : candidates.NEWNESS],
        *setting,
    ]
    assert (found.join_features[:, candidates.NEWNESS] == log_odds(first, found.first_features)).all()
    assert len(found.leaders) == len(events) > 0
    assert not len(
        detector.appraise(deck, 70, seqs, odds - odds[0] - 4.1, features, setting, *book, first).leaders
    )


def test_clusters_are_judged_by_their_members_mean_meanings(draw):
    deck, _, _, vectors = random_cards(draw, 12)
    links = [(np.arange(seq), draw.normal(size=seq).astype(np.float32)) for seq in range(12)]
    stories = [
        clusterer.Arrival(*each, 0, 0, 0, 0, 0, meaning)
        for each, meaning in zip(links, deck["meaning"], strict=True)
    ]
    agglomeration, units = clusterer.Agglomeration(stories), np.array(list(map(unit, vectors)))

    def judge(joined, rows):
        for ends, row in zip(joined, rows, strict=True):
            members = sorted((agglomeration.trees[end].members for end in ends), key=len)
            a, b = (units[each].mean(axis=0) for each in members)
            assert row[10] == pytest.approx(unit(a) @ unit(b), abs=0.01)
            assert sorted(row[[16, 20]]) == pytest.approx(sorted(np.linalg.norm([a, b], axis=1)), abs=0.01)
        return rows[:, clusterer.MEAN_ODDS] + 5

    agglomeration.run(judge)
    assert len(agglomeration.trees) == 1


def test_candidates(draw):
    card = random_cards(draw)[0][0]
    card["seq"], found, scores = 30_000, draw.choice(30_000, 40, replace=False), draw.random(40, np.float32)
    aged = scores / (1 + (30_000 - found) / 10_000)
    best = np.argsort(-aged)
    alike = found[best[[20, 3, 30]]]
    chosen = neighbours._candidates(card, found, scores, alike)
    assert chosen.tolist() == [*found[np.sort(best[:14])], alike[0], alike[2]]
    assert card["crowding"] == pytest.approx(np.sqrt(aged[best[:14]]).mean(), abs=1e-5)


def test_ranked(draw):
    deck, near = random_cards(draw, 10)[0], load_model(firstwire.Settings.of("fast")).near
    deck[4] = deck[2]  # a tie
    seqs = draw.permutation(8) + 9 * 5  # nine slots, and the outsider's
    rows = pairs.compare(deck[8], deck, seqs % 9)
    odds = log_odds(near, rows)
    order = np.argsort(-odds, kind="stable")
    for found, plain in zip(neighbours._ranked(deck[8], deck, seqs, near), (seqs, odds, rows), strict=True):
        assert (found == plain[order]).all()


def test_follow(draw):
    deck, weights, _, _ = random_cards(draw, 5)
    odds = np.array([2, draw.normal(), -3], np.float32).clip(-3, 2)
    chances = expit(odds) * (expit(odds) > 0.15)
    echoes = neighbours._follow(deck[3], deck, np.arange(3), odds, 2.0)
    own = cards.terms_of(deck[3])[0] >> 12
    assert echoes == pytest.approx((chances[:, None] * (weights[:3, own] > 0)).max(axis=0), abs=1e-6)
    context = unit(
        unit(weights[3] + chances[0] / 2 * weights[0]) * (1 + chances[0] / 2) + chances[1] / 2 * weights[1]
    )
    assert spread_out(*cards.context_of(deck[3])) == pytest.approx(context, abs=1e-5)
    assert deck[3]["support"] == pytest.approx(1 + chances.sum() / 2)


def test_setting(draw):
    deck, weights, marks, _ = random_cards(draw)
    card, trend, gap = deck[0], np.array([0.5, 2500, 1e9]), draw.uniform(-1e5, 4e5)
    card["seq"], card["time"], card["pace"], card["length"], card["crowding"] = 5, 1e9 + gap, 1, 2, 3
    card["narrowness"], deck["leanings"], deck["bond"] = 0.5, [(4, 0, 5), (0, 0, 6)], (0, 7)
    setting = neighbours._setting(card, deck[1], trend, 1.0)
    assert trend == pytest.approx([0.55, 2250 + np.clip(gap, 0, 2 * 86_400) / 10, 1e9 + gap])
    weighed = FRESH, views.HEADLINE, views.NAME, views.NUMBER, KEY_NAME, SCARCE
    masses = [np.linalg.norm(weights[0][marks[0] & mark > 0]) for mark in weighed]
    assert setting == pytest.approx([1, 0.55, 1, 2, 3, 0.5, 4, 5, 6, 7, *masses], abs=1e-5)
