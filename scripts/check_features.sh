#!/bin/sh
# Checks that pinfeed builds with no feature and with each one alone, and that its core stays small.
set -eu
cd "$(dirname "$0")/.."
MAX_CORE_CRATES=50

features=$(sed -n '/^\[features\]/,/^\[dependencies\]/s/^\([a-z0-9_-]*\) = .*/\1/p' crates/pinfeed/Cargo.toml)
# The two at the end turn on code that neither half does alone.
for feature in "" $features files,ndarray-0_16 files,ndarray-0_17; do
    # This turns on `tch`, and spares a second build of its C++.
    [ "$feature" != tch ] || feature=tch/doc-only
    echo "Checking pinfeed with the features [$feature]"
    cargo clippy --quiet --package pinfeed --no-default-features --features "$feature" -- -D warnings
done

tree=$(cargo tree --package pinfeed --no-default-features --edges normal --prefix none --no-dedupe)
crates=$(echo "$tree" | sort --unique | wc --lines)
echo "With no feature, pinfeed is $crates crates, and the limit is $MAX_CORE_CRATES"
[ "$crates" -le "$MAX_CORE_CRATES" ]
