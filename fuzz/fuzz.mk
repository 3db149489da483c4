# make fuzz: runs each coverage-guided fuzzer on the CPU back end. It needs clang with libFuzzer.

FUZZ := $(abspath $(TARGET))/fuzz
FUZZ_SECONDS ?= 600
FUZZERS := fuzz-calls fuzz-cache fuzz-command-lines
FUZZ_LIBRARY = $(FUZZ)/$(HOST_TRIPLE)/debug
COVERAGE := -Cpasses=sancov-module $(addprefix -Cllvm-args=-sanitizer-coverage-,level=3 inline-8bit-counters pc-table)

.PHONY: fuzz $(FUZZERS) $(FUZZ)/fuzzer

fuzz: $(FUZZERS)

$(FUZZ)/fuzzer: $(TARGET)/tests-c/interface.inc
	cp Cargo.lock fuzz
	RUSTFLAGS='$(COVERAGE)' $(CARGO) build --manifest-path fuzz/Cargo.toml --target-dir $(FUZZ) --target $(HOST_TRIPLE)
	ln -sf libanyroc_fuzz.so $(FUZZ_LIBRARY)/libanyroc.so.0
	clang++ -std=c++17 -O1 $(STRICT) -I$(<D) -fsanitize=fuzzer fuzz/driver.cpp -o $@ \
		-L$(FUZZ_LIBRARY) -lanyroc_fuzz -ldl -Wl,-rpath,$(FUZZ_LIBRARY)

# The entropic schedule searches a list of the rare features for each one that an input has. With tens of thousands
# an input, that takes twenty times as long as the calls.
FUZZ_FLAGS := -entropic=0 -print_funcs=0 -max_len=512 -len_control=0 -timeout=20

# A folder here with a target's name holds its seeds and its finds.
fuzz-command-lines: FUZZ_FLAGS += -close_fd_mask=3
$(FUZZERS): fuzz-%: $(FUZZ)/fuzzer
	mkdir -p $(FUZZ)/$*/corpus $(FUZZ)/$*/scratch
	ANYROC_FUZZ=$* ANYROC_BACKEND=cpu ANYROC_NUM_THREADS=1 ANYROC_CACHE_DIR=$(FUZZ)/$*/scratch $< $(FUZZ_FLAGS) \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(FUZZ)/$*/ $(FUZZ)/$*/corpus $(wildcard fuzz/$*)
