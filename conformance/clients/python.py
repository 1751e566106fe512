"""Usage: python3 python.py legacy|auto SERVER ARGS...

Plays the session of typescript.js with the Python SDK.
"""

import json
import re
import sys
from pathlib import Path

import anyio
from mcp import Client, MCPError, StdioServerParameters, types


async def play(client):
    def run(command, **options):
        return client.call_tool("run_command", {"command": command}, **options)

    async def run_until_progress(group, command):
        progress = anyio.Event()

        async def notice(*_):
            progress.set()

        group.start_soon(lambda: run(command, progress_callback=notice))
        await progress.wait()

    await client.list_tools()
    for name, arguments in json.loads(Path(__file__).with_name("calls.json").read_bytes()):
        await client.call_tool(name, arguments)
    try:
        await client.call_tool("no_such_tool", {})
    except MCPError as error:
        assert error.code == types.INVALID_PARAMS
    else:
        raise AssertionError("an unknown tool was called")

    async with anyio.create_task_group() as group:
        waiting = "echo waiting; until [ -e go ]; do sleep 0.05; done; mv go gone"
        await run_until_progress(group, waiting)
        await run("touch go")

    async with anyio.create_task_group() as group:
        await run_until_progress(group, "echo started; sleep 600")
        group.cancel_scope.cancel()

    background = {
        "command": "cat",
        "stdin": "ready\n",
        "background": True,
        "wait_for": "ready",
    }
    started = await client.call_tool("run_command", background)
    job = re.search(r"\bj[0-9a-f]{8}\b", started.content[0].text)[0]
    await client.call_tool("job_input", {"job": job, "text": "again\n", "wait_for": "again"})
    await client.call_tool("job_stop", {"job": job})

    await run("echo needs approval")
    await run("echo needs approval")


async def main(mode, command, *args):
    verdicts = ["accept", "decline"]

    async def answer(*_):
        return types.ElicitResult(action=verdicts.pop(0))

    server = StdioServerParameters(command=command, args=list(args))
    async with Client(server, mode=mode, elicitation_callback=answer) as client:
        await play(client)
    assert not verdicts


anyio.run(main, *sys.argv[1:])
