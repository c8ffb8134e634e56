# The replay buffer's benchmark. The Makefile includes this, and gives it CACHE and INSTALL.
# It needs 10 GB of free memory.

REPLAY_PACKAGES := ale-py lz4 numpy pillow
REPLAY_COMPARE := "$(CACHE)/replay/bin/python" benches/replay/race.py
REPLAY_PROGRAM := $(or $(CARGO_TARGET_DIR),target)/release/replay

.PHONY: bench-replay

bench-replay: ## Race the replay buffer against Python's, and an old buffer against a fresh one
	@$(INSTALL) "$(CACHE)/replay" $(REPLAY_PACKAGES)
	cargo build --release --package pinfeed-benches --bin replay
	$(REPLAY_COMPARE) rivals "$(REPLAY_PROGRAM)"
	$(REPLAY_COMPARE) ageing "$(REPLAY_PROGRAM)" --shrink 4
