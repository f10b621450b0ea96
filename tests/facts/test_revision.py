import pytest

from triaxis.facts import Revision, read_statements, revise

PAIRS = {
    Revision.SAME: [
        ("I cycle to work", "I commute by bike"),
        ("I'm diabetic", "I have diabetes"),
        ("I live in Ghent", "i'm based in ghent"),
    ],
    Revision.SUPERSEDES: [
        ("I live in Ghent", "I moved to Porto"),
        ("I live in York", "I moved to New York"),
        ("I enjoy jogging", "I can't stand jogging now"),
        ("I'm a nurse", "I'm a pilot"),
        ("I have a hamster", "Our hamster died"),
        ("I'm vegan", "I'm not vegan anymore"),
        ("I'm a copywriter", "Career change! I'm a vlogger"),
        ("Always answer in bullet points", "Stop using bullet points"),
        ("I smoke", "I quit smoking"),
        ("I use Trello", "I switched from Trello to paper"),
        ("I work at Bosch", "I retired last year"),
        ("My birthday is 3 May", "Actually my birthday is 4 May"),
        ("Always reply in French", "From now on reply in German"),
        ("我们团队最喜欢用 Vue", "我们已经全面转向 React"),
    ],
    Revision.CONFLICT: [
        ("My birthday is 3 May", "My birthday is 4 May"),
        ("I grew up in Cork", "I grew up in Leeds"),
    ],
    Revision.INDEPENDENT: [
        ("I speak Dutch", "I speak Tamil"),
        ("I'm learning Dutch", "I'm learning Tamil"),
        ("I use C++", "I use C#"),
        ("I live in Ghent", "My brother moved to Porto"),
        ("I live in Ghent", "I used to live in Oslo"),
        ("I live in Ghent", "I don't live in Oslo"),
        ("I love coffee", "I hate instant coffee"),
        ("My favourite colour is red", "My favourite food is dal"),
        ("I use Postgres", "We switched to React"),
        ("I live in Spain", "I live in Valencia"),
        ("I'm a doctor", "I'm a cardiologist"),
        ("I'm 32", "I'm in my 30s"),
        ("I have two cats", "My cat died"),
        ("My friend lives in Oslo", "My friend lives in Lima"),
        ("I use Slack", "I use Discord now for gaming"),
        ("Always reply in French", "Always write comments in English"),
        ("I'm a teacher", "I teach maths"),
        ("I work at Barts", "I work in a hospital"),
        ("I'm a nurse", "I'm also a writer"),
    ],
}


def compare(first, second, **options):
    [earlier], [later] = read_statements(first), read_statements(second)
    return revise(earlier, later, **options)


@pytest.mark.parametrize("similarity", [None, lambda a, b: 1.0])
@pytest.mark.parametrize(("expected", "pair"), [(kind, pair) for kind, pairs in PAIRS.items() for pair in pairs])
def test_revision_whatever_the_embedder_says(expected, pair, similarity):
    assert compare(*pair, similarity=similarity) is expected


def test_similarity_joins_a_fuller_wording():
    pair = "I keep bees", "I keep honey bees"
    assert compare(*pair, similarity=lambda a, b: 0.95) is Revision.SAME
    assert compare(*pair, similarity=lambda a, b: 0.5) is Revision.INDEPENDENT
