"""What a scripted LLM says, and what a store makes of it."""

import json


def proposing(*facts):
    return json.dumps({"facts": [{"message": 1, **fact} for fact in facts]})


def extract(memory, messages, user_id="ana", **options):
    """Add messages, and return the tallies of fact extraction."""
    report = memory.add(messages, user_id=user_id, wait=True, **options).consolidation
    assert report.ok
    return next(step.counts for step in report.steps if step.name == "extract_facts")
