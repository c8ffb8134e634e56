# The comparison on raw text. The Makefile includes this, and gives it CACHE, INSTALL and libtorch; bench.mk gives it
# PINFEED and the check of DATA. It needs 15 GB of disk.
#
#   TEXT_ARGS  options for benches/text, such as "--only speed --rounds 5"

TEXT_PACKAGES := datasets grain "tokenizers>=1"

.PHONY: bench-text

# Its environment borrows the gigabytes of torch from that of libtorch.
bench-text: export PYTHONPATH = benches:$(TARGET_DIR)/python/release
bench-text: export PINFEED_TORCH := $(dir $(LIBTORCH))
bench-text: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))
bench-text: export PINFEED_TOKENIZER := $(patsubst ~/%,$(HOME)/%,$(or $(value TOKENIZER),tokenizer.json))
bench-text: bench-data bench-program libtorch ## Race datasets and Grain on the text files in DATA=path, with GPT-2's TOKENIZER=file
	@$(INSTALL) "$(CACHE)/text" $(TEXT_PACKAGES)
	env -u LD_LIBRARY_PATH -u PYTHONDONTWRITEBYTECODE "$(CACHE)/text/bin/python" -m text --data="$$PINFEED_BENCH_DATA" \
		--tokenizer="$$PINFEED_TOKENIZER" --pinfeed "$(PINFEED)" --cache "$(CACHE)/bench" $(TEXT_ARGS)
