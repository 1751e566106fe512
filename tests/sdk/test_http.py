"""The Python SDK drives the release binary over each HTTP transport."""

import asyncio
import contextlib
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import httpx2
from mcp import Client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from test_stdio import BINARY, PATIENCE

TOKEN = "a-token-that-only-the-tests-use"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}
SETUPS = [("/mcp", "auto", "2026-07-28"), ("/mcp", "legacy", "2025-11-25"), ("/sse", "legacy", "2025-11-25")]


class Http(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        command = [BINARY, "--http", "0", "--ask", "touch", "--heartbeat", "0.05"]
        environment = os.environ | {"SHELLMUX_TOKEN": TOKEN, "LOG_LEVEL": "ERROR"}
        server = subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.PIPE, text=True)
        self.enterContext(server)
        self.addCleanup(server.terminate)
        self.site = server.stderr.readline().removeprefix("listening on ").removesuffix("/mcp\n")

    @contextlib.asynccontextmanager
    async def connect(self, path, mode, **options):
        url = self.site + path
        async with httpx2.AsyncClient(headers=HEADERS, timeout=PATIENCE) as http:
            transport = sse_client(url, HEADERS) if path == "/sse" else streamable_http_client(url, http_client=http)
            async with Client(transport, mode=mode, **options) as client, asyncio.timeout(PATIENCE):
                yield client

    async def test_lists_tools_and_runs_commands(self):
        for path, mode, revision in SETUPS:
            async with self.connect(path, mode) as client:
                self.assertEqual(client.protocol_version, revision)
                self.assertEqual((await client.list_tools()).tools[0].name, "run_command")
                result = await client.call_tool("run_command", {"command": "echo é; exit 3"})
                self.assertEqual(result.content[0].text, "é\n[exit 3]")

    async def test_gets_progress_and_cancels(self):
        for path, mode, _ in SETUPS:
            lines = asyncio.Queue()

            async def on_progress(_progress, _total, message, lines=lines):
                await lines.put(message)

            async with self.connect(path, mode) as client:
                arguments = {"command": "echo $$; sleep 600"}
                call = asyncio.create_task(client.call_tool("run_command", arguments, progress_callback=on_progress))
                while not (pid := await lines.get()):
                    pass
                call.cancel()
                await asyncio.wait([call])
                waiting = f"while kill -0 {pid} 2>/dev/null; do sleep 0.01; done; echo gone"
                result = await client.call_tool("run_command", {"command": waiting, "timeout": 30})
                self.assertEqual(result.content[0].text, "gone\n")

    async def test_only_an_approved_command_runs(self):
        async def on_question(_context, params):
            return types.ElicitResult(action="accept" if "wanted" in params.message else "decline")

        for path, mode, _ in SETUPS:
            async with self.connect(path, mode, elicitation_callback=on_question) as client:
                for name in ("wanted", "other"):
                    await client.call_tool("run_command", {"command": f"touch {name}"})
            self.assertEqual([file.name for file in self.folder.iterdir()], ["wanted"])
            (self.folder / "wanted").unlink()
