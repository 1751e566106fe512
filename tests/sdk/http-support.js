// Starts the release binary on a free loopback port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { binary, scratch } from "./support.js";

/** The server, with the token that it made for itself, if it did. It is stopped after the test. */
export async function listen(test, args = []) {
  const folder = scratch(test);
  const env = { ...process.env, SHELLMUX_TOKEN: "" };
  const server = spawn(binary, ["--http", "0", ...args], { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
  const exit = once(server, "exit");
  test.after(() => server.kill() && exit);
  let token;
  for await (const line of createInterface(server.stderr)) {
    token ??= line.match(/^token: (.+)/)?.[1];
    const url = line.match(/^listening on (.+)/)?.[1];
    if (url) return { url, token, folder };
  }
  throw new Error("the server ended before it listened");
}
