"""Imported by the process that the trials' processes are forked from, to spare each of them seconds of start-up.

It uses a store once, which loads the steps and compiles their patterns. Chroma is imported and never started.
"""

from importlib import import_module
from random import Random
from tempfile import TemporaryDirectory

from triaxis_eval.stress.parts import Store, saying

import_module("triaxis_chroma.shards")
with TemporaryDirectory() as folder, Store(folder).open(vector_index=None, neo4j_url=None) as memory:
    memory.add([f"{saying(Random(seed))} Note n{seed:08}." for seed in range(20)], user_id="ana", wait=True)
    memory.recall("Where do I live?", user_id="ana")
    memory.forget(user_id="ana", everything=True)
