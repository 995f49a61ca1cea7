"""Teaches vectors which stories share an event, where their words and times alone would mislead."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from torch.nn.functional import normalize, softplus
from tqdm import trange

_SHARPNESS = 12  # log odds for a cosine of 1
_MEMBERS = 3  # drawn from each event


class Span:
    """Labelled stories of one stream and time."""

    def __init__(self, texts: Sequence[str], times: Sequence[float], events: Sequence[int]) -> None:
        self.texts, self.events, hours = texts, np.array(events), np.array(times) / 3600
        terms = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts)
        # Rough log odds of one event. The vectors add to these, so they learn only what is missing.
        odds = 2 * np.log((terms @ terms.T).toarray() + 0.02) - 0.6 * np.log1p(abs(hours[:, None] - hours))
        self.odds = odds.astype(np.float32)

    def draw(self, size: int, random: np.random.Generator) -> np.ndarray:
        """A few stories from each of some events, with other events' stories that look like them."""
        sizes, drawn = np.bincount(self.events), dict[int, None]()
        pulls = np.sqrt(sizes) * (sizes > 1)
        for event in random.choice(len(sizes), np.count_nonzero(pulls), False, pulls / pulls.sum()):
            members = random.permutation(np.flatnonzero(self.events == event))[:_MEMBERS]
            likeness = self.odds[members].max(axis=0) + random.gumbel(size=len(self.events))
            rivals = np.argsort(np.where(self.events == event, np.inf, -likeness))[:2]
            drawn |= dict.fromkeys([*members, *rivals])
            if len(drawn) >= size:
                break
        return np.array(list(drawn))

    def loss(self, drawn: np.ndarray, vectors: torch.Tensor) -> torch.Tensor:
        """Each true pair is set against all false ones, since one threshold must serve every story."""
        vectors = normalize(vectors.float())
        vectors = normalize(vectors - vectors.mean(dim=0)).cpu()
        odds = _SHARPNESS * vectors @ vectors.T + torch.tensor(self.odds[np.ix_(drawn, drawn)])
        same = torch.tensor(self.events[drawn, None] == self.events[drawn])
        rivals = odds[~same].logsumexp(0) - np.log(len(drawn))
        shares = same.float().fill_diagonal_(0)
        shares /= shares.sum(dim=1, keepdim=True).clamp(min=1)
        return (softplus(rivals - odds) * shares).sum() / shares.sum()


def teach(
    spans: Sequence[Span],
    vectors_of: Callable[[int, np.ndarray], torch.Tensor],
    parameters: Iterable[torch.Tensor],
    steps: int,
    size: int,
    rate: float,
) -> None:
    """`vectors_of` takes a span's number and the places of some of its stories."""
    random, optimiser = np.random.default_rng(0), torch.optim.Adam(parameters, rate, eps=1e-6)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min((at + 1) / 20, 1 - at / steps))
    for _ in trange(steps, mininterval=10):
        number = random.integers(len(spans))
        drawn = spans[number].draw(size, random)
        optimiser.zero_grad()
        spans[number].loss(drawn, vectors_of(number, drawn)).backward()
        optimiser.step()
        schedule.step()
