"""A key-value store with namespaces, expiry and search, for agent frameworks. Its items never enter `recall`."""

from triaxis.items.records import Item, Namespace, Put
from triaxis.items.store import Items
from triaxis.items.values import whole_text

__all__ = ["Item", "Items", "Namespace", "Put", "whole_text"]
