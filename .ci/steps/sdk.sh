#!/usr/bin/env bash
# The official SDKs drive the release binary.
set -euo pipefail
cd tests/sdk
npm test
python3 -m unittest -v
