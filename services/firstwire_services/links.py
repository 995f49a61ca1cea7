"""vectors, revisions and link-requests -> links."""

from firstwire.linking.stream import LinkStream
from firstwire.messages.linking import Link, LinkRequest
from firstwire.messages.stories import Revision
from firstwire.messages.vectors import Vectorized
from firstwire.settings import Settings
from firstwire.state import State
from firstwire_services.runtime.service import Service, Shard


class Links(Service):
    def __init__(self, settings: Settings, shard: Shard) -> None:
        super().__init__(settings, shard)
        self.stream = LinkStream(settings, explain=True)

    def ready(self, request: LinkRequest) -> bool:
        return not self.stream.awaits(request)

    def process(self, message: Vectorized | LinkRequest | Revision, now: float) -> list[Link]:
        if isinstance(message, Revision):  # the next story tells of a kill too, but may fail on the way
            self.stream.withdraw([message.seq] if message.kind == "withdrawn" else [])
            return []
        if isinstance(message, LinkRequest):
            return [self.stream.answer(message)]
        self.stream.read(message)
        return self.stream.strongest()

    def state(self) -> State:
        return self.stream.state()

    def restore(self, state: State) -> None:
        self.stream.restore(state)
