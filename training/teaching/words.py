"""Moves the word vectors, so that a story's sum of them tells its event from others on the same subject."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array

from training.teaching.contrast import Span, teach

_CUT_SHARE = 0.3


def fit_words(
    spans: Sequence[Span], weights: Sequence[csr_array], start: np.ndarray, steps: int = 400
) -> np.ndarray:
    """`weights` has for each span a row of word weights for each story, and then one for each cut short."""
    vectors, random = torch.tensor(start, dtype=torch.float32, requires_grad=True), np.random.default_rng(0)

    def vectors_of(number: int, drawn: np.ndarray) -> torch.Tensor:
        rows = weights[number][drawn + len(spans[number].events) * (random.random(len(drawn)) < _CUT_SHARE)]
        words, starts, shares = map(torch.tensor, (rows.indices, rows.indptr[:-1], rows.data))
        return torch.nn.functional.embedding_bag(
            words, vectors, starts, mode="sum", per_sample_weights=shares
        )

    teach(spans, vectors_of, [vectors], steps, size=384, rate=0.01)
    return vectors.numpy(force=True)
