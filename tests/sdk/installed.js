// Starts an installed server as a desktop app would, and has it run a command.
// SHELLMUX names the program, or the folder of an unpacked bundle.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { binary as installed, scratch } from "./support.js";

function entry(workdir) {
  if (statSync(installed).isFile()) return { command: installed, args: ["--workdir", workdir] };
  return getMcpConfigForManifest({
    manifest: JSON.parse(readFileSync(join(installed, "manifest.json"), "utf8")),
    extensionPath: installed,
    systemDirs: {},
    userConfig: { workdir },
    pathSeparator: "/",
  });
}

test(`${installed} runs a command`, async (t) => {
  const folder = scratch(t);
  const { command, args, env } = await entry(folder);
  const client = new Client({ name: "shellmux-tests", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: { ...env, HOME: scratch(t) }, cwd: "/" }));
  t.after(() => client.close());
  const result = await client.callTool({ name: "run_command", arguments: { command: "pwd; echo $((6 * 7))" } });
  assert.equal(result.structuredContent.stdout, `${folder}\n42\n`);
});
