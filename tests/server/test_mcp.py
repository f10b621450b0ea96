"""The MCP server, through the SDK's client."""

import sys

import pytest
from mcp import Client, StdioServerParameters

from triaxis_server.mcp import create_mcp_server


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert bool(result.is_error) == fails, result.content
    return result.content[0].text


async def test_the_command_serves_one_user_over_stdio(real_memory, folder):
    real_memory.add("I live in Ghent.", user_id="ana", wait=True)
    real_memory.add("I live in Oslo.", user_id="ben", wait=True)
    arguments = ["-m", "triaxis_cli", "mcp", "--store", str(folder), "--user", "ana"]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
        context = await call(client, "recall", query="Where do I live?", user_id="ben")
        await call(client, "remember", note="Keeps bees")
    assert "Ghent" in context
    assert "Oslo" not in context
    assert [each.text for each in real_memory.inferences(user_id="ana")] == ["Keeps bees"]


async def test_what_a_model_writes_is_derived(memory):
    memory.add("I live in Ghent.", user_id="ana", at="2025-01-05", wait=True)
    async with Client(create_mcp_server(memory, user_id="ana")) as client:
        await call(client, "remember", note="I live in Rome.")
        await call(client, "remember", note="Keeps bees")
        memory.consolidate()
        context = await call(client, "recall", query="bees")
    assert "inferred" in next(line for line in context.splitlines() if "bees" in line)
    assert [fact.value for fact in memory.facts(user_id="ana")] == ["Ghent"]
    assert {each.origin for each in memory.list(user_id="ana").items if "Ghent" not in each.text} == {"derived"}


async def test_a_model_withdraws_inferences_but_not_the_users_words(memory):
    memory.add("I live in Ghent.", user_id="ana", wait=True)
    [fact] = memory.facts(user_id="ana")
    async with Client(create_mcp_server(memory, user_id="ana")) as client:
        await call(client, "remember", note="Keeps bees")
        await call(client, "withdraw", note="Keeps bees")
        for note in (fact.id, fact.text):
            await call(client, "withdraw", note=note, fails=True)
        assert "Ghent" in await call(client, "relations", names="Ghent")
    assert memory.inferences(user_id="ana") == []
    assert memory.facts(user_id="ana") == [fact]


async def test_mistakes_are_explained_to_the_model(memory):
    async with Client(create_mcp_server(memory, user_id="ana")) as client:
        assert "Nothing" in await call(client, "recall", query="bees")
        assert "as_of" in await call(client, "recall", query="bees", as_of="soon", fails=True)
        assert "empty" in await call(client, "remember", note=" ", fails=True)


@pytest.mark.parametrize(("options", "sees"), [({"read_only": True}, True), ({"clearance": "restricted"}, False)])
async def test_readers_have_no_tool_that_writes(memory, options, sees):
    memory.add("My e-mail is ana@example.org.", user_id="ana", wait=True)
    async with Client(create_mcp_server(memory, user_id="ana", **options)) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {"recall", "relations"}
        context = await call(client, "recall", query="My e-mail")
    assert "e-mail" in context
    assert ("ana@example.org" in context) == sees
