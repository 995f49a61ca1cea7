"""GAC, the bucketed group-average clustering of Yang et al., "Learning Approaches for Detecting and
Tracking News Events" (1999)."""

import heapq
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firstwire.clustering.weighting import static_weights
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Tree
from firstwire.representations.index import InvertedIndex
from firstwire.representations.ltc import Weights, total
from firstwire.settings import Settings


class _Cluster(NamedTuple):
    tree: Tree
    summed: Weights
    prototype: Weights
    settled: object = None  # shared by clusters of which no two are close enough to merge


class Gac:
    @classmethod
    def needs(cls, settings: Settings) -> tuple[str, ...]:
        return (settings.cluster.representation,)

    def __init__(self, settings: Settings) -> None:
        self._settings = settings.cluster

    def cluster(self, stories: Sequence[Vectorized]) -> list[Tree]:
        chosen = self._settings
        vectors = static_weights(stories, chosen.representation, chosen.terms)
        leaves = [_Cluster(Tree([place]), vector, vector) for place, vector in enumerate(vectors)]
        partition, size_at_reclustering = leaves, len(leaves)
        for passes in itertools.count(1):
            before, partition = len(partition), self._pass(partition)
            if len(partition) == before:
                break
            # Reclustering splits what later passes join, so it ends once it no longer leads anywhere.
            due = chosen.recluster_every and passes % chosen.recluster_every == 0
            if due and len(partition) < size_at_reclustering:
                size_at_reclustering = len(partition)
                partition = self._recluster(partition, leaves)
        return [cluster.tree for cluster in partition]

    def _pass(self, partition: list[_Cluster]) -> list[_Cluster]:
        size = self._settings.bucket_size
        buckets = (partition[start : start + size] for start in range(0, len(partition), size))
        return [cluster for bucket in buckets for cluster in self._reduce(bucket)]

    def _recluster(self, partition: list[_Cluster], leaves: list[_Cluster]) -> list[_Cluster]:
        """Regrow each cluster from its stories, free of the bucket boundaries that shaped it."""
        regrown = []
        for cluster in partition:
            parts = [cluster]
            if len(cluster.tree.members) > 2:
                parts = [leaves[place] for place in cluster.tree.members]
                while len(parts) > len(fewer := self._pass(parts)):
                    parts = fewer
            regrown += parts
        return _in_time_order(regrown)

    def _reduce(self, bucket: list[_Cluster]) -> list[_Cluster]:
        """Merge the closest two, until the bucket has shrunk enough or none are close enough."""
        index, numbers = InvertedIndex(2 * len(bucket)), itertools.count()
        living: dict[int, _Cluster] = {}
        closest: list[tuple[float, int, int]] = []
        # Late passes move the buckets only a little, so most of each was compared in the pass before.
        mark = bucket[0].settled
        apart = len(list(itertools.takewhile(lambda cluster: mark and cluster.settled is mark, bucket)))

        def enter(cluster: _Cluster) -> None:
            if (number := next(numbers)) >= apart:
                others, similarities = index.search(*cluster.prototype)
                for found in np.flatnonzero(similarities >= self._settings.threshold).tolist():
                    heapq.heappush(closest, (-float(similarities[found]), int(others[found]), number))
            index.add(number, *cluster.prototype)
            living[number] = cluster

        for cluster in bucket:
            enter(cluster)
        while closest and len(living) > len(bucket) * self._settings.reduction:
            distance, one, other = heapq.heappop(closest)
            if one in living and other in living:
                enter(self._merge(living.pop(one), living.pop(other), -distance))
        settled = None if closest else object()
        return _in_time_order([cluster._replace(settled=settled) for cluster in living.values()])

    def _merge(self, one: _Cluster, other: _Cluster, similarity: float) -> _Cluster:
        children = tuple(cluster.tree for cluster in _in_time_order([one, other]))
        tree = Tree(sorted(one.tree.members + other.tree.members), children, min(similarity, 1))
        summed = total(one.summed, other.summed)
        terms, values = kept = summed.top(self._settings.terms)
        if self._settings.linkage == "prototype":
            return _Cluster(tree, summed, kept.unit())
        # The dot product of two mean vectors is the mean cosine between their stories.
        return _Cluster(tree, summed, Weights(terms, values / np.float32(len(tree.members))))


def _in_time_order(clusters: list[_Cluster]) -> list[_Cluster]:
    return sorted(clusters, key=lambda cluster: cluster.tree.members[0])
