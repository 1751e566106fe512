#!/usr/bin/env bash
# The fuzz targets are outside the workspace, so they get its lints here. Fuzzing is run by hand.
set -euo pipefail
cd tests/fuzz
cargo fmt --check
cargo clippy --locked -- -D warnings
