#!/usr/bin/env bash
# Builds the release binary for TARGET where rustup cannot add it. Run it from the repository's root.
set -euo pipefail
# The profile has panic=abort, which links only with a standard library that was built so too.
export CROSS_DIR=$CROSS_DIR/abort
CARGO_PROFILE_RELEASE_PANIC=abort RUSTFLAGS='' "$SHARED/cross/mk-sysroot.sh" "$1"
RUSTFLAGS="--sysroot $CROSS_DIR/sysroot" cargo build --release --locked --target "$1"
