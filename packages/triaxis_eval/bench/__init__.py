"""Speed and recall beside peers: the same embedder, the same data, one run."""
