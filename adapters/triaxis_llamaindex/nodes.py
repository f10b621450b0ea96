"""Hits as LlamaIndex nodes, and nodes as documents to remember."""

import math
from typing import Any

from llama_index.core.schema import BaseNode, NodeRelationship, NodeWithScore, RelatedNodeInfo, TextNode

from triaxis import Hit, Origin, Role

LABEL = "from long-term memory"
"""The one metadata key that a model sees. It also marks recalled text that a tool passes on."""


def to_node(hit: Hit) -> NodeWithScore:
    """Return a hit with its provenance as metadata, and its score squeezed to between 0 and 1."""
    hidden = {**hit.metadata, **hit.model_dump(mode="json", exclude={"id", "text", "metadata"})}
    hidden.pop(LABEL, None)
    node = TextNode(
        id_=hit.id,
        text=hit.text,
        metadata={**hidden, LABEL: _label(hit)},
        excluded_llm_metadata_keys=[*hidden],
        excluded_embed_metadata_keys=[*hidden, LABEL],
    )
    if hit.message_ids:
        node.relationships[NodeRelationship.SOURCE] = RelatedNodeInfo(node_id=hit.message_ids[0])
    return NodeWithScore(node=node, score=(1 + math.tanh(hit.score / 2)) / 2)


def nothing_recalled() -> NodeWithScore:
    """Return a node that says that there are no others."""
    return NodeWithScore(node=TextNode(id_="nothing-recalled", text="Nothing was recalled."), score=0.0)


def to_document(node: BaseNode) -> dict[str, Any]:
    """Return a node as a message that enters the semantic layer."""
    return {"role": Role.DOCUMENT, "content": node.get_content(), "id": node.node_id, "metadata": node.metadata}


def _label(hit: Hit) -> str:
    is_inferred = hit.origin is Origin.DERIVED and hit.role in (Role.USER, Role.DOCUMENT)
    source = f"inferred, not said by {hit.role}" if is_inferred else hit.role
    return f"{hit.at.date()}, {source}{', superseded' if hit.superseded else ''}"
