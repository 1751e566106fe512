// Usage: node typescript.js sdk|client REVISION SERVER ARGS...
// Plays one session with either generation of the TypeScript SDK. python.py plays the same one.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import process from "node:process";

const [generation, revision, command, ...args] = process.argv.slice(2);
const info = { name: `typescript-${generation}`, version: "1.0.0" };
const canBeAsked = revision >= "2025-06-18";
const capabilities = canBeAsked ? { elicitation: {} } : {};
const verdicts = ["accept", "decline"];
const answer = () => ({ action: verdicts.shift() });

async function connectSdk() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const client = new Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, answer);
  await client.connect(new StdioClientTransport({ command, args }));
  return [client, (name, input, options) => client.callTool({ name, arguments: input }, undefined, options)];
}

async function connectClient() {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const version =
    revision >= "2026-07-28"
      ? { versionNegotiation: { mode: { pin: revision } } }
      : { versionNegotiation: { mode: "legacy" }, supportedProtocolVersions: [revision] };
  const client = new Client(info, { capabilities, ...version });
  if (canBeAsked) client.setRequestHandler("elicitation/create", answer);
  await client.connect(new StdioClientTransport({ command, args }));
  return [client, (name, input, options) => client.callTool({ name, arguments: input }, options)];
}

const [client, call] = await { sdk: connectSdk, client: connectClient }[generation]();
const run = (text, options) => call("run_command", { command: text }, options);

await client.listTools();
for (const [name, input] of JSON.parse(readFileSync(`${import.meta.dirname}/calls.json`))) {
  await call(name, input);
}
await assert.rejects(call("no_such_tool", {}), { code: -32602 });

// Calls side by side: the first cannot end before the second, which waits for its progress.
const progress = Promise.withResolvers();
const waiting = run("echo waiting; until [ -e go ]; do sleep 0.05; done; mv go gone", {
  onprogress: progress.resolve,
});
await progress.promise;
await run("touch go");
await waiting;

const cancel = new AbortController();
await assert.rejects(run("echo started; sleep 600", { signal: cancel.signal, onprogress: () => cancel.abort("enough") }));

const started = await call("run_command", { command: "cat", stdin: "ready\n", background: true, wait_for: "ready" });
const [job] = started.content[0].text.match(/\bj[0-9a-f]{8}\b/);
await call("job_input", { job, text: "again\n", wait_for: "again" });
await call("job_stop", { job });

await run("echo needs approval");
await run("echo needs approval");
assert.equal(verdicts.length, canBeAsked ? 0 : 2);

await client.close();
