"""The one tokeniser: text to stemmed, hashed terms, with what their spelling says about them."""

import unicodedata
from functools import cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

from firstwire.compiled import Terms, kernel
from firstwire.messages.vectors import term_id

# A token is a row of these columns.
START, END, TERM, FLAGS = range(4)
STOP, CAPITAL, NUMBER, SHORT, OPENS_SENTENCE, AFTER_MARK = (1 << bit for bit in range(6))

STOP_WORDS = frozenset(
    """a about above after again against all also am among an and any are aren as at be because been before
    being below between both but by can could couldn did didn do does doesn doing don down during each few for
    from further had hadn has hasn have haven having he her here hers herself him himself his how however i if
    in into is isn it its itself just ll me might more most much must my myself no nor not now of off on once
    only onto or other our ours out over own re said same say says she should shouldn since so some such than
    that the their theirs them themselves then there these they this those though through to too under until
    up upon ve very was wasn we were weren what when where whether which while who whom whose why will with
    within without would wouldn yet you your yours""".split()  # noqa: SIM905
)

_GAP, _MARK, _FULL_STOP, _UNSPACED, _DIGIT, _LETTER, _UPPER = range(7)
_UNSPACED_SCRIPTS = ((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0xD7B0), (0xF900, 0xFB00))
_CACHE_BITS = 19
_DOT, _COMMA = ord("."), ord(",")
_LAST_CODE, _ONE = np.uint32(0xFFFF), np.uint64(1)

Spellings = NDArray[np.uint64]


@cache
def _alphabet() -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """Each character's class, and its form without case or Latin accents."""
    kinds, folded = bytearray([_MARK]) * 0x10000, list(range(0x10000))
    for code in (*range(0x3040), *range(0xFB00, 0x10000)):
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "LM" or category == "Nd":
            kinds[code] = _DIGIT if category == "Nd" else _UPPER if category == "Lu" else _LETTER
            plain = unicodedata.normalize("NFKD", character)[0]
            folded[code] = ord((plain if plain.isascii() and plain.isalnum() else character).lower()[0])
    for kind, characters in ((_GAP, " \t\xa0-'’&"), (_FULL_STOP, ".!?:\n。")):
        for character in characters:
            kinds[ord(character)] = kind
    table = np.frombuffer(kinds, np.uint8)
    for first, last in _UNSPACED_SCRIPTS:
        table[first:last] = _UNSPACED
    return table, np.array(folded, np.uint16)


@kernel
def _scan(codes: Terms, kinds: NDArray[np.uint8], folded: NDArray[np.uint16]) -> tuple[Terms, Spellings]:
    """The tokens, as yet without terms, and a hash of each one's spelling. `codes` ends in spaces."""
    tokens, spellings = np.empty((len(codes), 4), np.uint32), np.empty(len(codes), np.uint64)
    count = at = np.uint64(0)  # unsigned, which spares a test for negative indices at every character
    flags = OPENS_SENTENCE | AFTER_MARK
    while at < len(codes):
        kind = kinds[min(codes[at], _LAST_CODE)]
        if kind < _UNSPACED:
            flags |= (kind != _GAP) * AFTER_MARK | (kind == _FULL_STOP) * OPENS_SENTENCE
            at += _ONE
            continue
        start, spelling = at, np.uint64(0xCBF29CE484222325)
        while True:
            spelling = (spelling ^ np.uint64(folded[codes[at]])) * np.uint64(0x100000001B3)
            at += _ONE
            following = kinds[min(codes[at], _LAST_CODE)]
            if kind == _UNSPACED:  # no spaces between words: overlapping pairs of characters stand in
                if following != _UNSPACED or at - start == 2:
                    break
            elif following == _GAP or (following < _DIGIT and not _joins(codes, kinds, start, at)):
                break
        tokens[count, START], tokens[count, END] = start, at
        flags |= ((kind >= _LETTER) & (at - start <= 3)) * SHORT
        tokens[count, FLAGS] = flags | (kind == _UPPER) * CAPITAL | (kind == _DIGIT) * NUMBER
        spellings[count] = spelling * np.uint64(0x9E3779B97F4A7C15)  # spreads short words over the top bits
        count, flags = count + _ONE, 0
        if kind == _UNSPACED and following == _UNSPACED:
            at -= _ONE
        elif following == _GAP:
            at += _ONE
    return tokens[:count], spellings[:count]


@kernel
def _joins(codes: Terms, kinds: NDArray[np.uint8], start: np.uint64, end: np.uint64) -> bool:
    """Whether the mark at `end` lies inside a number or initials."""
    at = np.int64(end)
    mark, beyond = codes[at], kinds[min(codes[at + 1], _LAST_CODE)]
    if beyond == _DIGIT:
        return bool(kinds[codes[start]] == _DIGIT and mark in (_DOT, _COMMA))
    lone_letter = end - start == 1 or codes[at - 2] == _DOT
    return bool(
        beyond == _UPPER and lone_letter and mark == _DOT and kinds[min(codes[at + 2], _LAST_CODE)] < _DIGIT
    )


@kernel
def _recall(tokens: Terms, spellings: Spellings, known: Spellings) -> Terms:
    """Fills in the terms that are `known`. Returns the row, start and end of each other token."""
    unknown, missing = np.empty((len(tokens), 3), np.uint32), 0
    for row, spelling in enumerate(spellings):  # no branch, so that the cache misses overlap
        slot = spelling >> np.uint64(64 - _CACHE_BITS)
        entry, found = known[slot, 1], known[slot, 0] == spelling
        tokens[row, TERM] = entry >> _ONE
        tokens[row, FLAGS] |= entry & np.uint64(found)
        unknown[missing, 0], unknown[missing, 1], unknown[missing, 2] = (
            row,
            tokens[row, START],
            tokens[row, END],
        )
        missing += not found
    return unknown[:missing]


@kernel
def _learn(tokens: Terms, spellings: Spellings, known: Spellings, unknown: Terms, entries: Spellings) -> None:
    """An entry is a term, then its stop bit."""
    for row, entry in zip(unknown[:, 0], entries):  # noqa: B905 (Numba's zip takes no options)
        slot = spellings[row] >> np.uint64(64 - _CACHE_BITS)
        known[slot, 0], known[slot, 1] = spellings[row], entry
        tokens[row, TERM] = entry >> _ONE
        tokens[row, FLAGS] |= entry & np.uint64(STOP)


class Tokenizer:
    def __init__(self) -> None:
        self._kinds, self._folded = _alphabet()
        self._fold = self._folded.tolist()
        self._stem = Stemmer.Stemmer("english", 0).stemWord
        self._known = np.zeros((1 << _CACHE_BITS, 2), np.uint64)  # saves stemming; no answer depends on it

    def __call__(self, text: str) -> Terms:
        codes = np.frombuffer(f"{text}   ".encode("utf-32-le", "replace"), np.uint32)
        tokens, spellings = _scan(codes, self._kinds, self._folded)
        if len(unknown := _recall(tokens, spellings, self._known)):
            words = [text[start:end] for _, start, end in unknown.tolist()]
            entries = {word: self._entry(word) for word in set(words)}
            _learn(tokens, spellings, self._known, unknown, np.array([entries[w] for w in words], np.uint64))
        return tokens

    def _entry(self, word: str) -> int:
        word = word.lower() if word.isascii() else word.translate(self._fold)
        word = word.replace("," if word[0].isdigit() else ".", "")
        return term_id(self._stem(word)) << 1 | (
            word in STOP_WORDS or (len(word) == 1 and "a" <= word <= "z")
        )


def content_tokens(tokens: Terms) -> Terms:
    kept: Terms = tokens[tokens[:, FLAGS] & STOP == 0]
    return kept
