# aarch64, from a machine that is not one. The Makefile includes this, and gives it CACHE.

# It builds in a folder of its own, as its Rust may not be the usual one.
FOR_AARCH64 := CARGO_TARGET_DIR="$(or $(CARGO_TARGET_DIR),target)/aarch64" scripts/for_aarch64.sh "$(CACHE)/rust-aarch64"

# These need libtorch or Python, or serve only the tests that do.
QEMU_EXCLUDED := pinfeed-tch pinfeed-py pinfeed-examples pinfeed-kit pinfeed-benches backend-suite cuda-simulator
# A program under qemu-user cannot start another aarch64 program, as these tests do, and all of the CLI's.
QEMU_EXCLUDED += pinfeed-cli
QEMU_SKIPPED := the_environment_names_a_set twenty_thousand_shards oversized:: mpich under_open_mpi \
	ranks::ranks_that_ ranks::a_process_that_is_alone ranks::a_rank_that_cannot_share \
	going_on_after_an_error_is_warned_of sizes_past_the_memory
# These map 16 TiB, run rustc for this machine, and count qemu's own memory as the loader's.
QEMU_SKIPPED += any_budget_is_mapped the_compiler_explains_common_mistakes loaders_dropped_at_random_points
# It maps 1 GiB thousands of times, and qemu marks each page.
QEMU_SKIPPED += folded_transforms_equal

.PHONY: aarch64 test-aarch64 check-apple

aarch64: check-apple test-aarch64 ## Run check-apple and test-aarch64

test-aarch64: ## Run the tests that need no libtorch for aarch64 Linux under qemu, or those that match TESTS=name
	$(FOR_AARCH64) aarch64-unknown-linux-gnu cargo test --workspace $(QEMU_EXCLUDED:%=--exclude %) --tests --no-fail-fast \
		-- $(QEMU_SKIPPED:%=--skip %) $(TESTS)

# The benchmarks measure Linux's page cache.
check-apple: ## Check that the crates and their tests compile for Apple silicon
	$(FOR_AARCH64) aarch64-apple-darwin cargo check --workspace --exclude pinfeed-benches --all-targets \
		--all-features --features tch/doc-only
