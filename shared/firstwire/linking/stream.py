"""The links of one stream, whatever the method."""

from collections.abc import Iterable

from firstwire import plugins
from firstwire.directory import Directory
from firstwire.errors import InputError
from firstwire.explain import Explainer
from firstwire.messages.linking import Link, LinkRequest
from firstwire.messages.vectors import Vectorized
from firstwire.protocols import Score
from firstwire.settings import Settings
from firstwire.state import State


def find_pair(directory: Directory, pair: LinkRequest) -> tuple[int, int]:
    return directory.find(pair.a, pair.a_source, pair.a_seq), directory.find(
        pair.b, pair.b_source, pair.b_seq
    )


class LinkStream:
    """Compares any two of the last `link.window` stories."""

    def __init__(self, settings: Settings, explain: bool = False) -> None:
        self._settings = settings.link
        self._method = plugins.linkers.load(settings.link.method)(settings)
        self._directory = Directory(settings.link.window)
        self._explainer = Explainer(settings, settings.link.window) if explain else None

    def read(self, story: Vectorized) -> None:
        self._method.read(story)
        self._directory.add(story.seq, story.story.id, story.story.source)
        self.withdraw(story.withdrawals)
        if self._explainer:
            self._explainer.read(story)

    def withdraw(self, seqs: Iterable[int]) -> None:
        """These are among no later story's strongest links."""
        self._directory.withdraw(seqs)

    def link(self, a: int, b: int) -> Link:
        """Two stories in the window, by `seq`."""
        return self._link(a, b, self._decide(self._method.compare(a, b)))

    def strongest(self) -> list[Link]:
        """The last story's links to earlier ones that have not been withdrawn, strongest first."""
        found = self._method.strongest(self._settings.strongest) if self._settings.strongest else []
        decided = ((seq, self._decide(score)) for seq, score in found if seq not in self._directory.withdrawn)
        return [self._link(seq, self._directory.newest, score) for seq, score in decided if score.accepted]

    def awaits(self, request: LinkRequest) -> bool:
        """Whether the request names a story that may be yet to come."""
        names = ((request.a, request.a_source, request.a_seq), (request.b, request.b_source, request.b_seq))
        return any(self._directory.awaits(*name) for name in names)

    def answer(self, request: LinkRequest) -> Link:
        try:
            link = self.link(*find_pair(self._directory, request))
        except InputError as error:
            link = Link(a=request.a, b=request.b, a_seq=request.a_seq, b_seq=request.b_seq, error=str(error))
        link.requested, link.request_id = True, request.request_id
        return link

    def _decide(self, score: Score) -> Score:
        threshold = self._settings.threshold
        return score if threshold is None else Score(score.value, score.value >= threshold)

    def _link(self, a: int, b: int, score: Score) -> Link:
        link = Link(
            a=self._directory.id_of(a),
            b=self._directory.id_of(b),
            score=float(score.value),
            linked=bool(score.accepted),
            a_seq=a,
            b_seq=b,
        )
        if self._explainer:
            why = self._explainer.why(max(a, b), min(a, b))
            link.shared_entities, link.shared_terms = why.shared_entities, why.shared_terms
        return link

    def state(self) -> State:
        return {
            "method": self._method.state(),
            "directory": self._directory.state(),
            "explainer": self._explainer and self._explainer.state(),
        }

    def restore(self, state: State) -> None:
        self._method.restore(state["method"])
        self._directory.restore(state["directory"])
        if self._explainer:
            self._explainer.restore(state["explainer"])
