"""Who may ask what."""

import pytest
from starlette.testclient import TestClient

from triaxis import ConfigurationError
from triaxis_server import Grant, create_app

BODIES = {
    "/api/recall": {"query": "e-mail"},
    "/api/subgraph": {"query": "me"},
    "/api/timeline": {"entity": "Ghent"},
    "/api/add": {"messages": "I keep bees."},
    "/api/correct": {"fact_id": "f", "text": "Porto"},
    "/api/confirm": {"fact_id": "f"},
    "/api/retract": {"fact_id": "f"},
    "/api/resolve": {"conflict_id": "f:g", "keep": "f"},
    "/api/feedback": {"recall_id": "r", "outcome": "helpful"},
    "/api/report_outcome": {"prediction_id": "p", "happened": True},
    "/api/forget": {"everything": True},
}
GRAPH = {"/api/subgraph", "/api/timeline", "/api/mentioned"}


def answers(client, tags, **parameters):
    """Call every route of the OpenAPI document that has one of the tags."""
    parameters = {"memory_id": "m", "domain": "d1"} | parameters
    found = {
        path: client.request(method, path, params=parameters, json=BODIES.get(path, {}) if method == "post" else None)
        for path, operations in client.app.openapi()["paths"].items()
        for method, operation in operations.items()
        if operation["tags"][0] in tags
    }
    assert found
    return found


def statuses(responses):
    return {response.status_code for response in responses.values()}


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer another-token-entirely", "Basic abc"])
def test_only_health_and_the_page_are_open(client, authorization):
    client.headers["Authorization"] = authorization
    responses = answers(client, {"service", "reading", "changing"})
    assert responses.pop("/health").json() == {"status": "ok"}
    assert statuses(responses) == {401}
    assert client.get("/openapi.json").status_code == 401
    assert client.get("/").status_code == client.get("/page/main.js").status_code == 200


def test_a_token_for_one_user_reaches_no_other(client, memory):
    memory.add("I live in Oslo.", user_id="Ana", wait=True)
    assert statuses(answers(client, {"reading", "changing"}, user_id="Ana")) == {403}
    assert client.get("/api/session").json()["users"] == ["ana"]
    assert client.get("/metrics").status_code == 403
    assert client.post("/api/recall", json={"query": "Oslo", "user_id": "Ana"}).status_code == 422


def test_another_users_ids_lead_nowhere(client, memory):
    memory.add("I live in Ghent.", user_id="ana", wait=True)
    memory.add("I live in Oslo.", user_id="ben", wait=True)
    [fact] = memory.facts(user_id="ben")
    assert client.get("/api/sources", params={"memory_id": fact.id}).json() == []
    assert client.post("/api/retract", json={"fact_id": fact.id}).status_code == 404
    assert memory.facts(user_id="ben") == [fact]


def test_a_token_for_all_users_names_one(connect, memory):
    users = ["a/b?c", "li%", "林"]
    for user in users:
        memory.add(f"A note of {user}", user_id=user)
    client = connect()
    assert client.get("/api/session").json()["users"] == users
    assert client.get("/api/session", params={"limit": 2}).json()["more_users"]
    assert "user_id" in client.post("/api/list", json={}).json()["detail"]
    for user in users:
        [item] = client.post("/api/list", params={"user_id": user}, json={}).json()["items"]
        assert item["text"] == f"A note of {user}"


@pytest.mark.parametrize("grant", [{"read_only": True}, {"clearance": "restricted"}])
def test_readers_cannot_write(connect, memory, grant):
    memory.add("I live in Ghent.", user_id="ana", wait=True)
    client = connect(user_id="ana", **grant)
    assert statuses(answers(client, {"changing"})) == {403}
    refused = {path for path, response in answers(client, {"reading"}).items() if response.status_code != 200}
    assert refused == set()
    assert memory.stats(user_id="ana").messages == 1


def test_no_route_gives_personal_data_to_a_restricted_token(connect, memory):
    said = ["I live in Ghent and my e-mail is quillfeather@example.org.", "I use quillfeather@example.org"]
    said += [f"{topic} {n}" for topic in ("mail to quillfeather@example.org", "bread dough oven") for n in range(25)]
    memory.add(said, user_id="ana", wait=True)
    fact = memory.facts(user_id="ana")[0]

    def telling(**grant):
        responses = answers(connect(user_id="ana", **grant), {"reading"}, memory_id=fact.id)
        return {path for path, response in responses.items() if "quillfeather" in response.text.lower()}

    assert telling() >= {"/api/recall", "/api/list", "/api/sources", "/api/domains", *GRAPH}
    assert telling(clearance="restricted") == set()
    assert connect(user_id="ana", clearance="restricted").post("/api/facts", json={"search": "q"}).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "LocalHost"}, 200),
        ({"Host": "localhost.example.org"}, 400),
        ({"Host": ""}, 400),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    response = client.get("/api/stats", headers=headers)
    assert response.status_code == status
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert response.headers["Cache-Control"] == "no-store"


def test_other_hosts_can_be_allowed(connect):
    client = connect(options={"hosts": ["memory.example.org"]})
    assert client.get("/health", headers={"Host": "memory.example.org"}).status_code == 200
    assert client.get("/health").status_code == 400


@pytest.mark.parametrize("declares_length", [True, False])
def test_large_bodies_are_refused(connect, memory, declares_length):
    client = connect(user_id="ana", options={"max_request_bytes": 1000})
    body = b'{"messages": "' + b"bees " * 400 + b'"}'
    content = body if declares_length else iter([body[:900], body[900:]])
    assert client.post("/api/add", content=content, headers={"Content-Type": "application/json"}).status_code == 413
    assert memory.users() == []


def test_each_token_has_its_own_grant(memory):
    tokens = {f"{user}-{'x' * 20}": Grant(user_id=user) for user in ("ana", "ben")}
    with TestClient(create_app(memory, tokens=tokens), base_url="http://localhost") as client:
        for token, grant in tokens.items():
            session = client.get("/api/session", headers={"Authorization": f"bearer {token}"}).json()
            assert session["users"] == [grant.user_id]


@pytest.mark.parametrize("tokens", [{}, {"": Grant()}, {"secret": Grant()}, {"a token with spaces in it": Grant()}])
def test_weak_tokens_are_refused(memory, tokens):
    with pytest.raises(ConfigurationError, match="token"):
        create_app(memory, tokens=tokens)
