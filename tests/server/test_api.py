"""The routes, their errors and their metrics."""

import pytest
from prometheus_client.parser import text_string_to_metric_families


def post(client, route, **body):
    response = client.post(f"/api/{route}", json=body)
    assert response.is_success, response.text
    return response.json() if response.content else None


def facts(client, **options):
    return [entry["fact"] for entry in post(client, "facts", **options)["items"]]


def test_a_correction_changes_recall(client):
    post(client, "add", messages="I live in Ghent.", at="2025-01-05", wait=True)
    [wrong] = facts(client)
    assert post(client, "correct", fact_id=wrong["id"], text="I live in Porto")["value"] == "Porto"
    answer = post(client, "recall", query="Where do I live?")
    assert "Porto" in answer["recall"]["hits"][0]["text"]
    assert "Porto" in answer["context"]
    assert "Porto" not in post(client, "recall", query="Where do I live?", as_of="2025-02-01")["context"]


def test_add_reports_what_it_masked(client):
    assert post(client, "add", messages="My card is 4111 1111 1111 1111.")["masked"]


def test_inferences_are_confirmed_or_retracted(client, memory):
    memory.add_derived(["Lives in Ghent", "Likes opera"], user_id="ana")
    opera, ghent = facts(client)
    post(client, "confirm", fact_id=ghent["id"])
    post(client, "retract", fact_id=opera["id"])
    assert [(fact["value"], fact["origin"]) for fact in facts(client)] == [("Ghent", "stated")]


def test_forgetting_can_be_previewed_and_is_audited(client, memory):
    post(client, "add", messages="I have asthma.", session_id="health")
    post(client, "add", messages="I sail.", session_id="hobbies")
    assert post(client, "forget", session_id="health", dry_run=True)["preview"][0]["text"] == "I have asthma."
    assert len(post(client, "list")["items"]) == 2
    post(client, "forget", session_id="health")
    assert [item["text"] for item in post(client, "list")["items"]] == ["I sail."]
    assert client.get("/api/audit").json()[0]["action"] == "forget"


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("recall", {}, 422, "body.query"),
        ("recall", {"query": ["PLUMTREE"]}, 422, "body.query"),
        ("recall", {"query": "PLUMTREE", "limit": 0}, 422, "limit"),
        ("recall", {"query": "PLUMTREE", "as_of": "soon"}, 422, "as_of"),
        ("recall", {"query": "PLUMTREE", "where": {"colour": "red"}}, 422, "colour"),
        ("facts", {"cursor": "next"}, 422, "cursor"),
        ("add", {"messages": [{"role": "narrator", "content": "PLUMTREE"}]}, 422, "role"),
        ("forget", {}, 422, "everything"),
        ("forget", {"everything": True, "dryrun": True}, 422, "dryrun"),
        ("correct", {"fact_id": "gone", "text": "PLUMTREE"}, 404, "fact"),
    ],
)
def test_mistakes_are_named_and_not_quoted(client, route, body, status, cause):
    response = client.post(f"/api/{route}", json=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert "PLUMTREE" not in response.text


@pytest.mark.parametrize("content", [b"{", b"\xff\xfe{", b"[]", b'{"query": "a", "\\ud800": 1}', b"[" * 100_000])
def test_malformed_json_is_the_callers_mistake(client, content):
    assert client.post("/api/recall", content=content, headers={"Content-Type": "application/json"}).is_client_error


def test_a_crash_is_logged_by_its_type_alone(client, memory, monkeypatch, caplog):
    def crash(**_):
        raise RuntimeError("PLUMTREE")

    monkeypatch.setattr(memory, "stats", crash)
    response = client.get("/api/stats")
    assert response.status_code == 500
    assert "RuntimeError" in caplog.text
    assert "PLUMTREE" not in caplog.text + response.text


def test_metrics_count_and_time_routes_and_name_no_user(connect):
    client = connect()
    for _ in range(2):
        client.get("/api/stats", params={"user_id": "PLUMTREE"})
    client.get("/PLUMTREE")
    client.get("/api/stats", headers={"Authorization": ""})
    text = client.get("/metrics").text
    samples = {
        (sample.name, sample.labels["route"], sample.labels.get("status")): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["triaxis_http_requests_total", "/api/stats", "200"] == 2
    assert samples["triaxis_http_requests_total", "other", "401"] == 1
    assert samples["triaxis_http_request_seconds_sum", "/api/stats", None] > 0
    assert "PLUMTREE" not in text


def test_openapi_describes_the_token_and_the_results(client):
    document = client.get("/openapi.json").json()
    assert document["paths"]["/api/recall"]["post"]["security"] == [{"HTTPBearer": []}]
    assert "security" not in document["paths"]["/health"]["get"]
    assert "why" in document["components"]["schemas"]["Hit"]["properties"]
