// What the SDK tests share: the release binary, scratch folders and waiting.
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const binary =
  process.env.SHELLMUX ?? fileURLToPath(new URL("../../target/release/shellmux", import.meta.url));
if (!existsSync(binary)) throw new Error(`${binary} is missing; run cargo build --release`);

/** A folder that is removed after the test. */
export function scratch(test) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "shellmux-sdk-")));
  test.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Polls until `probe` gives a true value. */
export async function eventually(what, probe) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(10)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Waits for a command to write a process id to the file. */
export function pidIn(path) {
  return eventually(path, () => existsSync(path) && Number(readFileSync(path, "utf8")));
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
