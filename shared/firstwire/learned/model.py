"""A learned model: term weights and a few small networks, as plain arrays."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firstwire.compiled import Floats, kernel
from firstwire.errors import InputError, SettingsError
from firstwire.protocols import Score
from firstwire.settings import Settings
from firstwire.state import pack, unpack

FEATURES_VERSION = 4  # rises when a change to the features makes older models wrong

# One hidden layer in one array. Rows: each input's weights, the biases, the output's weights, its bias.
# The last two columns bound each input to what training saw, so that odd news gets no wild answer.
Network = Floats


class Model(NamedTuple):
    neural: bool
    term_weights: Floats  # log weight per trait, for each kind of term
    near: Network  # are a story and one of its neighbours about one event?
    join: Network  # does a story belong to an event?
    first: Network  # is it the first of its own?
    link: Network
    track: Network
    merge: Network  # with hindsight, are two clusters one?

    def packed(self) -> bytes:
        return pack({"features": FEATURES_VERSION, **self._asdict()})

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.packed())


def shipped(neural: bool) -> Path:
    return Path(__file__).with_name("data") / ("accurate.model" if neural else "fast.model")


@cache
def _read(packed: bytes, place: str) -> Model:
    fields = unpack(packed, place)
    if fields.pop("features", None) != FEATURES_VERSION:
        raise InputError(f"{place} is not a model for this release. Make it again with `firstwire train`.")
    return Model(**fields)


def load_model(settings: Settings) -> Model:
    path = Path(settings.learned.model or shipped(settings.learned.neural))
    try:
        model = _read(path.read_bytes(), str(path))
    except OSError as error:
        raise SettingsError(f"{path}: cannot read the model (learned.model): {error.strerror}.") from error
    if model.neural != settings.learned.neural:
        raise SettingsError(f"{path} was trained for --profile {'accurate' if model.neural else 'fast'}.")
    return model


def needs(settings: Settings) -> tuple[str, ...]:
    return ("views", "encoder") if settings.learned.neural else ("views",)


def threshold(settings: Settings) -> float:
    """Networks give log odds with the costs of error built in, so the default threshold is 0."""
    return 2 * math.log(1 / settings.sensitivity - 1)


def scores(odds: Floats, threshold: float) -> list[Score]:
    return [Score(1 / (1 + math.exp(min(-each, 50))), each > threshold) for each in odds.tolist()]


@kernel
def chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@kernel
def log_odds(network: Network, rows: Floats) -> Floats:
    # Written out, because BLAS may round a row differently in a batch of another size.
    inputs, width = rows.shape[1], network.shape[1] - 2
    odds, hidden = np.empty(len(rows), np.float32), np.empty(width, np.float32)
    for number in range(len(rows)):
        for unit in range(width):
            hidden[unit] = network[inputs, unit]
        for column in range(inputs):
            value = min(max(rows[number, column], network[column, width]), network[column, width + 1])
            for unit in range(width):
                hidden[unit] += value * network[column, unit]
        total = network[inputs + 2, 0]
        for unit in range(width):
            total += max(hidden[unit], np.float32(0)) * network[inputs + 1, unit]
        odds[number] = total
    return odds
