// Both generations of the TypeScript SDK drive the release binary over each HTTP transport.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as second from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { listen } from "./http-support.js";
import { eventually, isAlive, pidIn } from "./support.js";

const info = { name: "shellmux-tests", version: "1" };
const capabilities = { elicitation: { form: {} } };

function firstGeneration(onQuestion) {
  const client = new Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, onQuestion);
  return [client, (params, options) => client.callTool(params, undefined, options)];
}

const secondGeneration = (mode) => (onQuestion) => {
  const client = new second.Client(info, { capabilities, versionNegotiation: { mode } });
  client.setRequestHandler("elicitation/create", onQuestion);
  return [client, (params, options) => client.callTool(params, options)];
};

const setups = {
  "sdk over Streamable HTTP": [firstGeneration, StreamableHTTPClientTransport, "/mcp"],
  "sdk over HTTP+SSE": [firstGeneration, SSEClientTransport, "/sse"],
  "client at 2026-07-28": [secondGeneration({ pin: "2026-07-28" }), second.StreamableHTTPClientTransport, "/mcp"],
  "client with a session": [secondGeneration("legacy"), second.StreamableHTTPClientTransport, "/mcp"],
  "client over HTTP+SSE": [secondGeneration("legacy"), second.SSEClientTransport, "/sse"],
};

for (const [name, [create, Transport, path]] of Object.entries(setups)) {
  async function connect(t, { url, token }, onQuestion = () => ({ action: "decline" })) {
    const [client, call] = create(onQuestion);
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    t.after(() => client.close());
    await client.connect(new Transport(new URL(path, url), { requestInit }));
    return { client, call, run: (command, options) => call({ name: "run_command", arguments: { command } }, options) };
  }

  test(`${name}: lists the tools and runs commands`, async (t) => {
    const { client, call, run } = await connect(t, await listen(t, ["--heartbeat", "0.02"]));
    assert.equal((await client.listTools()).tools[0].name, "run_command");
    assert.deepEqual((await run("echo é")).content, [{ type: "text", text: "é\n" }]);
    const failed = await run("sleep 0.1; echo bad >&2; exit 43");
    assert.deepEqual(failed.structuredContent, { stdout: "", stderr: "bad\n", exit_code: 43, message: "exit 43" });
    await assert.rejects(call({ name: "no_such_tool" }), { code: -32602 });
  });

  test(`${name}: gets progress, and cancels its own call only`, async (t) => {
    const server = await listen(t);
    const [one, other] = [await connect(t, server), await connect(t, server)];
    const spared = other.run("echo $$ > spared; until [ -e go ]; do sleep 0.02; done; echo spared");
    await pidIn(join(server.folder, "spared"));

    const abort = new AbortController();
    const onprogress = ({ message }) => message === "working" && abort.abort();
    await assert.rejects(one.run("echo $$ > pid; echo working; sleep 600", { onprogress, signal: abort.signal }));
    assert.ok(abort.signal.aborted);
    const pid = await pidIn(join(server.folder, "pid"));
    await eventually("the command's end", () => !isAlive(pid));
    await one.run("touch go");
    assert.equal((await spared).structuredContent.stdout, "spared\n");
  });

  test(`${name}: an approval runs a command, and a refusal does not`, async (t) => {
    const server = await listen(t, ["--ask", "tee"]);
    const actions = ["accept", "decline"];
    const { run } = await connect(t, server, () => ({ action: actions.shift(), content: {} }));
    assert.equal((await run("echo one | tee -a log")).isError, false);
    assert.match((await run("echo two | tee -a log")).content[0].text, /declined/);
    assert.equal(readFileSync(join(server.folder, "log"), "utf8"), "one\n");
  });

  test(`${name}: cannot connect with a wrong token`, async (t) => {
    await assert.rejects(connect(t, { ...(await listen(t)), token: "wrong" }), /401/);
  });
}
