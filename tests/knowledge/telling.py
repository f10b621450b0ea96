"""Telling a store things, and reading back what it believes."""


def tell(memory, messages, at=None, *, user_id="ana", **options):
    report = memory.add(messages, user_id=user_id, at=at, wait=True, **options).consolidation
    assert [step.error for step in report.steps if step.error] == []


def believed(memory, user_id="ana", **options):
    return [fact.text for fact in memory.facts(user_id=user_id, **options)]


def profile(memory, query="zzz", user_id="ana", **options):
    return [entry.text for entry in memory.recall(query, user_id=user_id, **options).profile]
