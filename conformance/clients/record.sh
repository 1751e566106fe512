#!/usr/bin/env bash
# Usage: record.sh [FOLDER]
# Records every client against shellmux, checks that each recording replays, and only then puts
# them in FOLDER (../transcripts/recorded). Needs Node 22, and a python3 with the
# packages of tests/sdk/requirements.txt.
set -euo pipefail
clients=$(cd "$(dirname "$0")" && pwd)
recorded=$clients/../transcripts/recorded
destination=$(cd "${1:-$recorded}" && pwd)
cd "$clients"

cargo build --quiet --workspace --bins
bin=$(cargo metadata --format-version 1 --no-deps | node -p 'JSON.parse(fs.readFileSync(0)).target_directory')/debug
[ -d node_modules ] || npm ci --ignore-scripts

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/work" "$scratch/new"
server=("$bin/shellmux" --workdir "$scratch/work" "@$recorded/shellmux.json")

# Sets `recorder` to the command that a client starts in place of the server.
prepare() {
  local name=$1 origin=$2
  recorder=("$bin/mcp-conformance" record "$scratch/new/$name.jsonl" --marks "$clients/marks.json"
    --origin "recorded from $origin" -- "${server[@]}")
}

package() {
  local name=@modelcontextprotocol/$1
  echo "$name $(node -p "require('./package.json').devDependencies['$name']")"
}

prepare typescript-sdk-2025-11-25 "$(package sdk)"
node typescript.js sdk 2025-11-25 "${recorder[@]}"

for revision in 2024-11-05 2025-03-26 2025-06-18 2025-11-25 2026-07-28; do
  prepare "typescript-client-$revision" "$(package client)"
  node typescript.js client "$revision" "${recorder[@]}"
done

python_sdk="mcp $(python3 -c 'from importlib.metadata import version; print(version("mcp"))') (PyPI)"
prepare python-2025-11-25 "$python_sdk"
python3 python.py legacy "${recorder[@]}"
prepare python-2026-07-28 "$python_sdk"
python3 python.py auto "${recorder[@]}"

# The Inspector takes `--` for itself, so it gets the command from a file.
inspect() {
  prepare "inspector-$1" "the CLI of $(package inspector)"
  node -p 'const [command, ...args] = process.argv.slice(1); JSON.stringify({ mcpServers: { shellmux: { command, args } } })' \
    -- "${recorder[@]}" >"$scratch/servers.json"
  MCP_INSPECTOR_SECRET_STORE=memory npx mcp-inspector --cli --config "$scratch/servers.json" --server shellmux --protocol-era "$2" \
    --method tools/call --tool-name run_command --tool-arg 'command=echo hello' timeout=30 >/dev/null
}
inspect 2025-11-25 legacy
inspect 2026-07-28 modern

"$bin/mcp-conformance" replay "$scratch"/new/*.jsonl -- "${server[@]}"
rm -f "$destination"/*.jsonl
cp "$scratch"/new/*.jsonl "$destination"
