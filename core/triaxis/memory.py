"""The one entry point."""

from triaxis.front.backup import Backups
from triaxis.front.clearance import Clearing
from triaxis.front.domains import Domains
from triaxis.front.foresight import Foresight
from triaxis.front.forgetting import Forgetting
from triaxis.front.graph import Graph
from triaxis.front.health import Doctoring
from triaxis.front.knowledge import Knowledge
from triaxis.front.learning import Learning
from triaxis.front.reading import Reading
from triaxis.front.transfer import Transfer
from triaxis.front.writing import Writing
from triaxis.services import Services


class Memory(
    Backups, Doctoring, Transfer, Knowledge, Forgetting, Learning, Graph, Domains, Foresight, Clearing, Reading, Writing
):
    """Long-term memory for any number of users, safe to share between threads.

    Each method has an async twin with the same arguments: `aadd`, `arecall` and so on.

    Examples:
        >>> with Memory("./memory") as memory:
        ...     memory.add("I moved to Porto last week.", user_id="ana")
        ...     print(memory.recall("Where do I live?", user_id="ana").context(max_tokens=1000))
    """

    @property
    def services(self) -> Services:
        """The open store's parts, for extensions and evaluation."""
        return self._services
