"""What `forget` reports."""

from pydantic import BaseModel

from triaxis.model.records import Record
from triaxis.model.reports import Consolidation


class Receipt(BaseModel, frozen=True):
    """What was erased, or in a dry run, what would be. Only a dry run's holds any text."""

    dry_run: bool = False
    message_ids: list[str] = []
    """The archived messages, once for each revision."""
    memory_ids: list[str] = []
    """Their passages, and all that was derived from them."""
    rereading: int = 0
    """How many memories consolidation reads again, to remake what rested on them as well."""
    deleted_threads: list[str] = []
    """Threads that lost this user's checkpoints."""
    blanked_threads: list[str] = []
    """Threads that held a copy of an erased message, and hold `[erased]` in its place."""
    items: int = 0
    """How many of the key-value store's items."""
    related_ids: list[str] = []
    """Memories that stay, but may bear on the topic. Pass those that do as `ids`."""
    pending: dict[str, str] = {}
    """Where something may be left for now, each with what clears it. Empty when all is gone."""
    preview: list[Record] = []
    """In a dry run, the messages and the derived memories."""
    related: list[Record] = []
    """In a dry run, the memories of `related_ids`."""
    consolidation: Consolidation | None = None
    """Set when the call had `wait=True`."""

    @property
    def is_empty(self) -> bool:
        """Whether nothing matched."""
        return not (self.message_ids or self.memory_ids or self.deleted_threads or self.blanked_threads or self.items)
