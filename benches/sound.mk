# The comparison on sound. The Makefile includes this, and gives it CACHE, INSTALL and libtorch.
#
#   SOUND_ARGS  options for benches/sound, such as "--only speed --rounds 5"

SOUND_PACKAGES := soundfile numpy transformers
TORCHAUDIO := $(CACHE)/torchaudio-$(TORCH_VERSION)
# It borrows the gigabytes of torch from the environment of libtorch.
SOUND_PYTHON := env -u LD_LIBRARY_PATH \
	PYTHONPATH="benches:$(dir $(LIBTORCH)):$(TORCHAUDIO)/packages:$(CACHE)/pyarrow/packages" "$(CACHE)/sound/bin/python"

.PHONY: bench-sound sound-fixtures sound-env

bench-sound: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))
bench-sound: sound-env ## Compare with libsndfile and Whisper, and race DataLoader, on the WAV and FLAC files below DATA=path
	cargo build --release --package pinfeed-benches --bin sound
	$(SOUND_PYTHON) -m sound --data="$$PINFEED_BENCH_DATA" --cache "$(CACHE)/bench" \
		--pinfeed "$(or $(CARGO_TARGET_DIR),target)/release/sound" $(SOUND_ARGS)

sound-fixtures: sound-env ## Write the tests' sounds again, and what libsndfile, torchaudio and transformers make of them
	@$(INSTALL) "$(CACHE)/pyarrow" --no-deps pyarrow
	$(SOUND_PYTHON) crates/pinfeed-audio/tests/fixtures/write.py

sound-env: libtorch
	@$(INSTALL) "$(CACHE)/sound" $(SOUND_PACKAGES)
	@$(INSTALL) "$(TORCHAUDIO)" --no-deps torchaudio==$(TORCH_VERSION)
