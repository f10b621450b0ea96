"""Personalised PageRank over memories and the entities that they mention."""

import numpy as np

from triaxis.arrays import Floats, Ints

RESTART = 0.5
# Each round crosses the graph twice, so what is left to spread after two is a sixteenth of the whole.
_ROUNDS = 2


def personalised_pagerank(
    memory: Ints,
    entity: Ints,
    *,
    rarity: Floats,
    counts: Ints,
    memory_seeds: Floats,
    entity_seeds: Floats,
    rounds: int = _ROUNDS,
) -> Floats:
    """Return how much of a walk's time is spent at each memory.

    The sparse products are `bincount`s: at this size, building a sparse matrix takes longer than using it.

    Args:
        memory: For each mention, its memory.
        entity: For each mention, its entity.
        rarity: For each entity, how much a walker who leaves a memory prefers it.
        counts: For each entity, its mentions in the whole graph. What walks to those outside this part is lost.
        memory_seeds: Where the walk restarts, among memories.
        entity_seeds: Where it restarts, among entities.
        rounds: How often to spread.
    """
    preference = rarity[entity]
    to_entity = (1 - RESTART) * preference / np.bincount(memory, preference)[memory]
    to_memory = (1 - RESTART) / counts[entity]
    memories = memory_seeds
    for _ in range(rounds):
        entities = entity_seeds + np.bincount(entity, memories[memory] * to_entity, len(entity_seeds))
        memories = memory_seeds + np.bincount(memory, entities[entity] * to_memory, len(memory_seeds))
    return RESTART * memories
