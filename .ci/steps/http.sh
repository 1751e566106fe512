#!/usr/bin/env bash
# The HTTP tests that need more than Rust: nginx, IPv6, Landlock, and time for 20,000 calls.
# The SDKs and the official conformance suite run with the other tests in tests/sdk.
set -euo pipefail
cargo test --features host-tools --test server http::
