"""What the team has done, in as few facts as the promises need. It knows nothing of ledgers.

Each text is one word. Most come with a file of that name, which stands for the work that they are
about, so a tree says which memories it must see, and a server's trees which texts it may hold.
"""

from dataclasses import dataclass, field


@dataclass
class Text:
    word: str
    writer: str
    has_file: bool
    memory: str | None = None
    """Its ID, once a command has acknowledged it."""
    is_secret: bool = False
    """It was private, or was made so before any server had it."""


@dataclass
class ServerFacts:
    files: set[str] = field(default_factory=set)
    """Those that were ever pushed."""
    writers: set[str] = field(default_factory=set)
    """Those who have ever set it as the place to publish to."""
    mirrored: set[str] = field(default_factory=set)
    """The words that `push --mirror` was entitled to carry."""
    words: set[str] = field(default_factory=set)
    """Those that were ever found in its objects."""
    published: set[str] = field(default_factory=set)
    """Those that were ever found in its ledger."""


class Model:
    def __init__(self, servers):
        self.texts = {}
        self.servers = {name: ServerFacts() for name in servers}
        self.shown = {}
        """By developer, the memories that they have written or been shown."""
        self.private = {}
        """By memory, whose private one it is or has become."""
        self.purged = set()
        self.unsure = set()
        """Memories that a killed command may or may not have purged or made private."""

    def add_text(self, writer, *, has_file, is_secret=False):
        text = Text(f"zz{len(self.texts)}zz", writer, has_file, is_secret=is_secret)
        self.texts[text.word] = text
        return text

    def list_texts(self, memory):
        return [text for text in self.texts.values() if text.memory == memory]

    def is_plain(self, memory):
        """Whether it is acknowledged, shared and alive, beyond doubt."""
        is_special = memory in self.private or memory in self.purged or memory in self.unsure
        return bool(self.list_texts(memory)) and not is_special

    def make_private(self, developer, memory):
        self.private[memory] = developer
        for text in self.list_texts(memory):
            has_left = any(text.word in server.words for server in self.servers.values())
            if text.writer == developer and not has_left:
                text.is_secret = True

    def check_nothing_is_lost(self, developer, listed):
        """`listed` are the memories that this developer's clone has on any branch."""
        shown = self.shown.setdefault(developer, set())
        owed = {
            memory
            for memory in shown - self.purged - self.unsure
            if self.private.get(memory, developer) == developer
        }
        assert owed <= listed, f"lost: {developer} no longer has {self._name(owed - listed)}"
        shown |= listed

    def check_visible(self, developer, visible, files):
        """A developer's own memory shows exactly where its work is."""
        for text in self.texts.values():
            if text.writer != developer or not (text.memory and self.is_plain(text.memory)):
                continue
            if text.word in files or not text.has_file:
                assert text.memory in visible, f"lost: {developer} does not see {text.word}"
            elif not any(other.word in files for other in self.list_texts(text.memory)):
                assert text.memory not in visible, f"{developer} sees {text.word} without its work"

    def check_nothing_leaks(self, name, words):
        """`words` are those in any object of this server."""
        server = self.servers[name]
        for word in words - server.words:
            text = self.texts[word]
            assert not text.is_secret, f"leak: the private {word} is on {name}"
            has_its_place = word in server.files if text.has_file else text.writer in server.writers
            assert has_its_place or word in server.mirrored, (
                f"leak: {word} of {text.writer} is on {name} ahead of its work"
            )
        server.words |= words

    def _name(self, memories):
        return [text.word for text in self.texts.values() if text.memory in memories]
