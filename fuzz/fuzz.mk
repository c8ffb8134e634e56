# Fuzzing. The Makefile includes this, and gives it cargo-tool.

# The inputs from which a target starts, beside those that its earlier runs kept in fuzz/corpus.
ARRAYS := crates/pinfeed-files/tests/arrays/fixtures
PICTURES := crates/pinfeed-vision/tests/fixtures
SEEDS_array_file := $(ARRAYS)
SEEDS_array_pickle := $(ARRAYS)/pickles $(ARRAYS)/reported
SEEDS_jpeg_bytes := crates/pinfeed-jpeg/tests/fixtures
SEEDS_manifest := $(PICTURES)/sources/manifests $(PICTURES)/sources/reported/manifests
SEEDS_picture := $(PICTURES)/awkward $(PICTURES)/rare $(PICTURES)/rasters
SEEDS_shard := $(PICTURES)/sources/shards $(PICTURES)/sources/reported/shards
SEEDS_sound := crates/pinfeed-audio/tests/fixtures

.PHONY: fuzz

# libFuzzer's flags are not stable in Rust yet, and RUSTC_BOOTSTRAP lets a stable compiler take them.
DURATION ?= 900
fuzz: export RUSTC_BOOTSTRAP := 1
fuzz: ## Fuzz TARGET=name, one of fuzz/fuzz_targets, for DURATION seconds
	@mkdir -p "fuzz/corpus/$(TARGET)"
	@$(call cargo-tool,fuzz) run -O -a $(if $(filter jpeg_progressive jpeg_reduced,$(TARGET)),--features turbo) \
		$(if $(filter table_%,$(TARGET)),--features tables) "$(TARGET)" \
		"fuzz/corpus/$(TARGET)" $(wildcard fuzz/seeds/$(TARGET)) $(SEEDS_$(TARGET)) -- -max_total_time=$(DURATION)
