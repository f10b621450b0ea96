"""Recall@10 of Triaxis and of each peer."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

from triaxis_eval.bench.peers import PEERS, loaded
from triaxis_eval.bench.timing import Figures
from triaxis_eval.datasets import RECALL_SETS, read_set


def recall_of_peers(data: Path) -> Figures:
    """Give each system each user's messages, and ask it that user's questions."""
    figures: Figures = {name: {} for name in PEERS}
    for data_set in RECALL_SETS:
        shares: dict[str, list[float]] = defaultdict(list)
        for history in read_set(data, data_set):
            with loaded(history.messages) as peers:
                for name, peer in peers.items():
                    shares[name] += [asked.share_in(peer.search(asked.query, asked.now)) for asked in history.questions]
        for name, values in shares.items():
            figures[name][data_set] = round(mean(values), 3)
    return figures
