// Both generations of the TypeScript SDK drive the release binary over stdio.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Client as SecondClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as SecondTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { binary, eventually, isAlive, pidIn, scratch } from "./support.js";

const info = { name: "shellmux-tests", version: "1" };
const capabilities = { elicitation: { form: {} } };

const generations = {
  "@modelcontextprotocol/sdk": {
    Transport: FirstTransport,
    create(onQuestion) {
      const client = new FirstClient(info, { capabilities });
      client.setRequestHandler(ElicitRequestSchema, onQuestion);
      return client;
    },
    call: (client, params, options) => client.callTool(params, undefined, options),
  },
  "@modelcontextprotocol/client at 2026-07-28": {
    Transport: SecondTransport,
    create(onQuestion) {
      const client = new SecondClient(info, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } });
      client.setRequestHandler("elicitation/create", onQuestion);
      return client;
    },
    call: (client, params, options) => client.callTool(params, options),
  },
};

async function connect(t, generation, args = [], onQuestion = () => ({ action: "decline" })) {
  const folder = scratch(t);
  const client = generation.create(onQuestion);
  const transport = new generation.Transport({ command: binary, args, cwd: folder });
  await client.connect(transport);
  t.after(() => client.close());
  const run = (command, options) => generation.call(client, { name: "run_command", arguments: { command } }, options);
  return { client, transport, folder, run };
}

for (const [name, generation] of Object.entries(generations)) {
  test(`${name}: lists the tools and runs commands`, async (t) => {
    const { client, run } = await connect(t, generation);
    assert.equal((await client.listTools()).tools[0].name, "run_command");
    assert.deepEqual((await run("echo hi")).content, [{ type: "text", text: "hi\n" }]);
    const failed = await run("echo bad >&2; exit 43");
    assert.equal(failed.isError, true);
    assert.deepEqual(failed.structuredContent, { stdout: "", stderr: "bad\n", exit_code: 43, message: "exit 43" });
  });

  test(`${name}: gets progress, and cancels`, async (t) => {
    const { folder, run } = await connect(t, generation);
    const abort = new AbortController();
    const onprogress = ({ message }) => message === "working" && abort.abort();
    await assert.rejects(run("echo $$ > pid; echo working; sleep 600", { onprogress, signal: abort.signal }));
    assert.ok(abort.signal.aborted);
    const pid = await pidIn(join(folder, "pid"));
    await eventually("the command's end", () => !isAlive(pid));
    assert.equal((await run("echo after")).structuredContent.stdout, "after\n");
  });

  test(`${name}: closing leaves nothing`, async (t) => {
    const { client, folder, run } = await connect(t, generation);
    await run("sleep 600 & echo $! > pid");
    const pid = await pidIn(join(folder, "pid"));
    await client.close();
    await eventually("the job's end", () => !isAlive(pid));
  });

  test(`${name}: an approval runs a command once, and a refusal does not`, async (t) => {
    const actions = ["accept", "decline", "decline"];
    const { folder, run } = await connect(t, generation, ["--ask", "tee"], ({ params }) => {
      assert.match(params.message, /tee -a log/);
      return { action: actions.shift(), content: {} };
    });
    assert.equal((await run("echo one | tee -a log")).isError, false);
    assert.match((await run("echo one | tee -a log")).content[0].text, /declined/);
    assert.match((await run("echo two | tee -a log")).content[0].text, /declined/);
    assert.equal(readFileSync(join(folder, "log"), "utf8"), "one\n");
  });

  test(`${name}: an expired approval runs nothing`, async (t) => {
    const args = ["--ask", "touch", "--approval-timeout", "0.05", "--audit-log", "audit"];
    const { folder, run } = await connect(t, generation, args, async () => {
      await eventually("the expiry", () => readFileSync(join(folder, "audit"), "utf8").includes("expired"));
      return { action: "accept", content: {} };
    });
    assert.match((await run("touch x")).content[0].text, /expired/);
    assert.ok(!existsSync(join(folder, "x")));
  });
}

// Only here does the client carry the approval, so only here can it be bent or used again.
test("at 2026-07-28 an approval fits no other arguments and no second call", async (t) => {
  const generation = generations["@modelcontextprotocol/client at 2026-07-28"];
  const accept = () => ({ action: "accept", content: {} });
  const { transport, folder, run } = await connect(t, generation, ["--ask", "tee"], accept);
  const send = transport.send.bind(transport);
  const onRetry = (change) => {
    transport.send = (message, options) => {
      if (message.params?.requestState) change(message.params);
      return send(message, options);
    };
  };

  onRetry((params) => (params.arguments = { command: "echo changed | tee -a log" }));
  assert.match((await run("echo one | tee -a log")).content[0].text, /other arguments/);
  let used;
  onRetry((params) => (params.requestState = used ??= params.requestState));
  assert.equal((await run("echo one | tee -a log")).isError, false);
  assert.match((await run("echo one | tee -a log")).content[0].text, /used already/);
  assert.equal(readFileSync(join(folder, "log"), "utf8"), "one\n");
});
