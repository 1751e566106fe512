// An SDK client reaches the release binary through a real sshd, which each test starts on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { binary, eventually, isAlive, pidIn, scratch } from "./support.js";

/** Listens on a free port, and hands each connection to an sshd. Returns ssh's options for it. */
async function listen(t, folder) {
  const file = (name) => join(folder, name);
  for (const key of ["host", "user"]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file(key)]);
  writeFileSync(file("known_hosts"), `test-host ${readFileSync(file("host.pub"), "utf8")}`);
  const options = (...settings) => settings.flatMap((setting) => ["-o", setting]);
  const sshdOptions = options(
    `HostKey=${file("host")}`,
    `AuthorizedKeysFile=${file("user.pub")}`,
    `SetEnv=HOME=${folder}`,
    "AuthenticationMethods=publickey",
    "StrictModes=no",
    "LogLevel=ERROR",
  );
  // As root, sshd wants this folder, which otherwise only its service makes.
  if (process.getuid() === 0) mkdirSync("/run/sshd", { recursive: true });
  const listener = createServer({ pauseOnConnect: true }, (socket) => {
    spawn("/usr/sbin/sshd", ["-i", "-e", "-f", "/dev/null", ...sshdOptions], { stdio: [socket, socket, "inherit"] });
    socket.destroy();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close());
  return options(
    `Port=${listener.address().port}`,
    `IdentityFile=${file("user")}`,
    `UserKnownHostsFile=${file("known_hosts")}`,
    "HostKeyAlias=test-host",
    "IdentitiesOnly=yes",
    "IdentityAgent=none",
    "BatchMode=yes",
  );
}

const endings = {
  "the client closes": ({ client }) => client.close(),
  "the connection is cut": ({ transport }) => process.kill(transport.pid, "SIGKILL"),
};

for (const [name, end] of Object.entries(endings)) {
  test(`a command runs through ssh, and nothing is left once ${name}`, async (t) => {
    const folder = scratch(t);
    const host = `${userInfo().username}@127.0.0.1`;
    const remote = `'${binary}' --workdir '${folder}'`;
    const args = ["-T", "-F", "/dev/null", ...(await listen(t, folder)), host, remote];
    const transport = new StdioClientTransport({ command: "ssh", args });
    const client = new Client({ name: "shellmux-tests", version: "1" });
    await client.connect(transport);
    t.after(() => client.close());
    const run = (command, rest) => client.callTool({ name: "run_command", arguments: { command, ...rest } });

    const result = await run("echo $PPID > loop; ps -o ppid= -p $PPID > guard; echo $SSH_CONNECTION");
    assert.match(result.structuredContent.stdout, /^127\.0\.0\.1 \d+ 127\.0\.0\.1 \d+\n$/);

    const sleeper = (file) => `sh -c 'echo $$ > ${file}; sleep 600'`;
    await run(sleeper("job"), { background: true });
    await run(`setsid ${sleeper("detached")} > /dev/null 2>&1 &`);
    const openCall = Promise.allSettled([run(sleeper("call"))]);
    const files = ["guard", "loop", "job", "detached", "call"];
    const pids = await Promise.all(files.map((file) => pidIn(join(folder, file))));
    assert.deepEqual(pids.filter(isAlive), pids);

    await end({ client, transport });
    await eventually("the end of the server and its commands", () => !pids.some(isAlive));
    await openCall;
  });
}
