"""A folder a topic and a file a memory."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from memreplay.values import documents
from projections.memory import Memory

_MOST_BYTES = 60  # with the id, two of these leave room in Windows' 260 characters for the folder above
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def files(memories: Sequence[Memory]) -> dict[str, str]:
    """Return each file's text by its path. The id in each name keeps it apart from every other."""
    folders = _folders(memory.topic for memory in memories if memory.topic)
    return {
        f"{folders.get(memory.topic, '')}{_slug(memory.title) or memory.type}-{memory.id}.md": (
            documents.to_markdown(memory)
        )
        for memory in memories
    }


def _folders(topics: Iterable[str]) -> dict[str, str]:
    """Topics that differ only in letter case share a folder; other topics that would, get a hash each."""
    spellings = {topic: topic.lower() for topic in topics}
    slugs = {topic: _slug(topic) for topic in spellings.values()}
    uses = Counter(slugs.values())
    for topic, slug in slugs.items():
        if not slug or _WINDOWS_DEVICE.fullmatch(slug) or (uses[slug] > 1 and slug != topic):
            slugs[topic] = f"{slug or 'topic'}_{hashlib.sha256(topic.encode()).hexdigest()[:8]}"
    return {spelling: f"{slugs[topic]}/" for spelling, topic in spellings.items()}


def _slug(text: str) -> str:
    """Keep the letters and digits of any script, in one case and one Unicode form, with hyphens between the words."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).upper().casefold())
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in folded).split()
    return "-".join(words).encode()[:_MOST_BYTES].decode(errors="ignore").strip("-")
