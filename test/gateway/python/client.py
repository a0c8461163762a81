"""Uses test/fixtures/kitchen.mjs with the official Python client, and prints what it saw as JSON.

Its arguments are a URL and a key, or else the command that serves on stdio.
"""

import asyncio
import json
import os
import sys

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult


async def answer(_context, _question):
    return ElicitResult(action="accept", content={"name": "饺子"})


async def main(first, *rest):
    if first.startswith("http"):
        http = httpx.AsyncClient(headers={"Authorization": f"Bearer {rest[0]}"}, trust_env=False, timeout=60)
        transport = streamable_http_client(first, http_client=http)
    else:
        transport = stdio_client(StdioServerParameters(command=first, args=list(rest), env=dict(os.environ)))
    progress = []

    async def on_progress(done, _total, _message):
        progress.append(done)

    async with transport as streams, ClientSession(*streams[:2], elicitation_callback=answer) as session:
        hello = await session.initialize()
        page = await session.list_tools()
        echo = await session.call_tool("echo", {"text": "你好"})
        added = await session.call_tool("add", {"a": 2})
        refusal = await session.call_tool("refuse")
        await session.call_tool("count", {"label": "rice", "steps": 2}, progress_callback=on_progress)
        cooked = await session.call_tool("cook")
        menu = await session.read_resource("menu://today")
    seen = {
        "server": hello.serverInfo.name,
        "firstTool": page.tools[0].name,
        "echo": echo.content[0].text,
        "added": added.structuredContent,
        "isRefused": refusal.isError,
        "progress": progress,
        "cooked": cooked.content[0].text,
        "menu": menu.contents[0].text,
    }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
