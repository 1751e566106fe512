#!/usr/bin/env bash
# The other systems: lints for each, the tests on musl and under Wine, and the static binary.
set -euo pipefail
musl=x86_64-unknown-linux-musl windows=x86_64-pc-windows-gnu
targets=("$musl" "$windows" aarch64-apple-darwin aarch64-unknown-linux-musl)
largest_binary=2000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for target in "${targets[@]}"; do "$SHARED/cross/mk-sysroot.sh" "$target"; done
export RUSTFLAGS="--sysroot $CROSS_DIR/sysroot" RUSTDOCFLAGS="--sysroot $CROSS_DIR/sysroot"

for target in "${targets[@]}"; do
  cargo clippy --target "$target" --workspace --all-targets -- -D warnings
  cargo clippy --target "$target" --no-default-features -- -D warnings
done

cargo test --target $musl --features host-tools

# Debian's Wine fails to start a process whenever its heap happens to lie at the address of Windows'
# shared page, so addresses are not randomised.
wine=(setarch -R "$SHARED/cross/wine-run.sh")
# Wine sets itself up on first use, which must not happen in several tests at once.
"${wine[@]}" cmd /C ver
CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=${wine[*]} cargo test --target $windows

.ci/build-release.sh $musl
binary=target/$musl/release/shellmux
file "$binary" | grep -E 'static(-pie|ally) linked'
size=$(stat -c %s "$binary")
echo "$binary has $size bytes, of at most $largest_binary"
[ "$size" -le $largest_binary ]

# The barest server: two programs, and no /proc, /dev, /tmp, bash or variable.
root=$scratch/root
mkdir -p "$root/bin"
cp "$binary" "$(command -v busybox)" "$root/bin"
ln -s busybox "$root/bin/sh"
enter=("$(PATH=$PATH:/usr/sbin command -v chroot)" "$root")
[ "$(id -u)" = 0 ] || enter=("$(command -v unshare)" --map-root-user "${enter[@]}")
echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run_command","arguments":{"command":"busybox ls / /bin | busybox xargs"}}}' >"$scratch/request"
answer=$(env -i "${enter[@]}" /bin/shellmux <"$scratch/request")
echo "$answer"
grep -qF '"stdout":"/: bin /bin: busybox sh shellmux\n"' <<<"$answer"
