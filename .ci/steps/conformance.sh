#!/usr/bin/env bash
# What the conformance tests cannot do with Rust alone: the official schemas and the real clients.
set -euo pipefail
export MCP_SCHEMAS=$SHARED/mcp-schema
tool=target/release/mcp-conformance
transcripts=conformance/transcripts
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
server=(target/release/shellmux --workdir "$scratch")

cargo clippy -p shellmux-protocol --test official_examples -- -D warnings
cargo test -p shellmux-protocol --test official_examples

"$tool" check --schemas "$MCP_SCHEMAS" \
  --revision 2024-11-05 --revision 2025-03-26 --revision 2025-06-18 --revision 2025-11-25 --revision 2026-07-28 \
  --call run_command '{"command":"echo slow; sleep 1"}' --call run_command '{"command":"echo asked"}' \
  -- "${server[@]}" --ask 'echo asked'

for folder in "$transcripts"/*; do
  config=()
  [ ! -e "$folder/shellmux.json" ] || config=("@$folder/shellmux.json")
  "$tool" replay "$folder"/*.jsonl --schemas "$MCP_SCHEMAS" -- "${server[@]}" "${config[@]}"
done

# Every frame that is not marked as written is its source's, byte for byte.
for source in "$SHARED"/transcripts/*.jsonl; do
  sed -n '/"written":true}$/d; s/^{"client":\(.*\)}$/\1/p' "$transcripts/published/${source##*/}" | diff - "$source"
done

# The recording script still works. Its recordings are replayed and then dropped.
(cd conformance/clients && npm ci --ignore-scripts --no-audit --no-fund && npm run --silent lint)
conformance/clients/record.sh "$scratch"
