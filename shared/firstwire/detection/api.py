"""Online detection from Python."""

from collections.abc import Iterator

from firstwire.detection.online import DetectionStream
from firstwire.messages.events import Detection
from firstwire.pipeline import Stories, in_blocks, vectorize
from firstwire.settings import Settings, resolve


def detect(
    stories: Stories, profile: str | Settings = "accurate", explain: bool = False
) -> Iterator[Detection]:
    """Judge each story against those before it, in the order given. `explain` fills in `why`.

    >>> wire = [{"title": "Ferry sinks off Port Averly"}, {"title": "Port Averly ferry sinks, 12 saved"}]
    >>> [detection.first for detection in detect(wire, "fast")]
    [True, False]
    """
    settings = resolve(profile)
    stream = DetectionStream(settings, explain)
    return in_blocks(map(stream.detect, vectorize(stories, settings, stream.needs, explain)), stories)
