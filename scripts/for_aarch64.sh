#!/bin/sh
# for_aarch64.sh FOLDER TARGET COMMAND...: runs a cargo command with all that it needs for an aarch64 TARGET.
#
# The target's standard library comes from rustup. Where rustup cannot add it, micromamba makes FOLDER a Rust that has it.
set -eu
folder=$1
export CARGO_BUILD_TARGET="$2"
shift 2

has_target() {
    [ -d "$("$1" --print target-libdir --target "$CARGO_BUILD_TARGET" 2>/dev/null)" ]
}

fail() {
    echo "$*" >&2
    exit 1
}

if ! has_target rustc && { has_target "$folder/bin/rustc" || ! rustup target add "$CARGO_BUILD_TARGET"; }; then
    if ! has_target "$folder/bin/rustc"; then
        command -v micromamba >/dev/null || fail "Rust has no $CARGO_BUILD_TARGET; install rustup or micromamba"
        micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
            rust=1.94 rust-std-aarch64-unknown-linux-gnu rust-std-aarch64-apple-darwin
    fi
    export PATH="$folder/bin:$PATH"
fi

case $CARGO_BUILD_TARGET in
*-linux-gnu)
    if ! { command -v aarch64-linux-gnu-gcc && command -v qemu-aarch64; } >/dev/null; then
        packages="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"
        { [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; } || fail "Install what Debian calls $packages"
        apt-get update
        # shellcheck disable=SC2086
        apt-get install --yes --no-install-recommends $packages
    fi
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    # qemu 7 keeps a record of every page that was ever mapped. Without a bound on the addresses, the tests' large
    # mappings make that take all of the machine's memory.
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -R 32G"
    export QEMU_LD_PREFIX="${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}"
    ;;
*-apple-darwin)
    # Compiling C for macOS takes Apple's SDK. A check links nothing, so the dependencies' C is left uncompiled.
    export CC_aarch64_apple_darwin=true CXX_aarch64_apple_darwin=true AR_aarch64_apple_darwin=true
    ;;
esac
exec "$@"
