"""A message whose one fact is replaced keeps its others."""


def test_only_the_outdated_clause_is_called_superseded(real_memory):
    real_memory.add("I live in Ghent. I'm allergic to nuts.", user_id="ana", at="2025-01-10")
    real_memory.add("I moved to Porto.", user_id="ana", at="2025-06-01", wait=True)
    found = real_memory.recall("Where do I live?", user_id="ana")
    old = next(hit for hit in found.hits if "nuts" in hit.text and "Ghent" in hit.text)
    assert (old.superseded, old.superseded_parts) == (True, ["I live in Ghent"])
    assert 'superseded in part ("I live in Ghent")]' in found.context()
