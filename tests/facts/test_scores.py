import gzip
import json

from triaxis_eval.facts import score_extraction, score_revision, share_of_requests_with_facts


def test_the_rules_hold_their_level_on_the_dev_half():
    extraction, revision = score_extraction("dev"), score_revision("dev")
    assert extraction.precision >= 0.95
    assert extraction.recall >= 0.94
    assert revision.wrong <= 0.01
    assert revision.found >= 0.9


def test_share_of_requests(tmp_path):
    path = tmp_path / "requests.json.gz"
    path.write_bytes(gzip.compress(json.dumps({"queries": [{"text": "book a cab"}, {"text": "I am vegan"}]}).encode()))
    assert share_of_requests_with_facts(path) == 0.5
