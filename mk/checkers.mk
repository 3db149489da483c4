# make check-valgrind: the C tests on the CPU under Memcheck, with leaks as errors. VALGRIND_TESTS picks some.
# make check-asan, make check-tsan: the same tests and the solver harness under AddressSanitizer or ThreadSanitizer.
#   SANITIZED_TESTS picks some. They need clang with its run-time libraries, and `rustup component add rust-src`.
# make check-sanitizer: see tests/packaging/bundle/sanitize.

# Those left out are too large, replace malloc, or measure memory or threads, which a checker changes.
CHECKED_TESTS := $(filter-out cpu_resources flat_memory large_sizes out_of_memory,$(notdir $(C_TESTS)))
VALGRIND_TESTS ?= $(CHECKED_TESTS)
# The examples' readers of files have a rule of their own, and are left to Valgrind.
SANITIZED_TESTS ?= $(filter-out example_files,$(CHECKED_TESTS)) solvers
SANITIZED_CASES ?= 0.1
# Random sequences pass outputs that overlap inputs, on which the workers are bound to race.
tsan_LEFT_OUT := call_sequences
# The harness's test of its own guard zones writes into them.
SANITIZED_HARNESS := --quiet --test-threads=1 --skip any_stray_write

.PHONY: check-valgrind check-asan check-tsan check-sanitizer

# Valgrind has no AVX-512, and runs one thread at a time.
VALGRIND := ANYROC_BACKEND=cpu ANYROC_CPU_LEVEL=avx2 ANYROC_TEST_CASES=0.02 ANYROC_TEST_UNDER_VALGRIND=1 \
	valgrind --quiet --error-exitcode=9 --fair-sched=yes --suppressions=tests/c/valgrind.supp \
	--leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite

check-valgrind: $(addprefix valgrind-,$(VALGRIND_TESTS))

valgrind-%: $(TARGET)/tests-c/%
	$(VALGRIND) $<

SANITIZED := ANYROC_BACKEND=cpu ANYROC_NUM_THREADS=3 ANYROC_TEST_CASES=$(SANITIZED_CASES)
# The tests ask for more memory than there is, and expect a status.
asan_SETTINGS := ASAN_OPTIONS=allocator_may_return_null=1
# ThreadSanitizer does not see an access of more than 16 bytes. The child of a fork starts a pool of its own.
tsan_SETTINGS := TSAN_OPTIONS=allocator_may_return_null=1:die_after_fork=0 ANYROC_CPU_LEVEL=sse2

# Checks in line, and red zones in the library's own frames, make the kernels several times as slow to compile.
address_FLAGS := -Cllvm-args=-asan-instrumentation-with-call-threshold=0 -Cllvm-args=-asan-stack=0 -Clto=off

# $(call sanitized_cargo,FOLDER,SANITIZER,COMMAND). The standard library is built too, since its locks would otherwise
# look like races. The harness finds the sanitizer's functions among the program's symbols.
sanitized_cargo = RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=$(2) -Clink-arg=-rdynamic $($(2)_FLAGS)' \
	CARGO_PROFILE_DEV_OPT_LEVEL=1 $(CARGO) $(3) -Zbuild-std --target $(HOST_TRIPLE) --target-dir $(1)

# The rules for sanitizer $(1), which compilers call $(2), in folder $(3). A C program links to Rust's copy of the
# run-time part, which is the one that the library was compiled for, and finds the library as it would in a bundle.
define sanitizer_rules
$(call program_rules,tests/c,$(3)/tests-c)
$(3)/tests-c/%: private CC := clang
$(3)/tests-c/%: private CXX := clang++
$(3)/tests-c/%: private STRICT += -fsanitize=$(2) -fno-sanitize-link-runtime -rdynamic \
	-Wl,--whole-archive $$(wildcard $$(shell rustc --print target-libdir)/*rt.$(1).a) -Wl,--no-whole-archive -lm

.SECONDARY: $(addprefix $(3)/tests-c/,$(CHECKED_TESTS))
.PHONY: $(1)-library $(1)-solvers
check-$(1): $(addprefix $(1)-,$(filter-out $($(1)_LEFT_OUT),$(SANITIZED_TESTS)))

$(1)-library:
	$$(call sanitized_cargo,$(3),$(2),build --lib --test solvers)
	@install -D $(3)/$$(HOST_TRIPLE)/debug/libanyroc.so $(3)/lib/libanyroc.so.0

$(1)-solvers: $(1)-library
	$(SANITIZED) $($(1)_SETTINGS) $$(call sanitized_cargo,$(3),$(2),test --test solvers) -- $(SANITIZED_HARNESS)

$(1)-%: $(3)/tests-c/% $(1)-library
	$(SANITIZED) $($(1)_SETTINGS) $$<
endef
$(eval $(call sanitizer_rules,asan,address,$(TARGET)/asan))
$(eval $(call sanitizer_rules,tsan,thread,$(TARGET)/tsan))

check-sanitizer: test-bundle
	$(BUNDLE)/sanitize

# make fuzz: runs each coverage-guided fuzzer on the CPU back end. It needs clang with libFuzzer.

FUZZ := $(abspath $(TARGET))/fuzz
FUZZ_SECONDS ?= 600
FUZZERS := fuzz-calls fuzz-cache fuzz-command-lines fuzz-solutions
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

# make check-aarch64: cross-builds the solver tests and runs a sample of each suite on NEON, under qemu-user. On Debian
# it needs the packages gcc-aarch64-linux-gnu and qemu-user, and `rustup target add aarch64-unknown-linux-gnu`.

AARCH64_CC ?= aarch64-linux-gnu-gcc
AARCH64_RUNNER ?= qemu-aarch64 -L /usr/aarch64-linux-gnu
AARCH64_CASES ?= 0.05

.PHONY: check-aarch64

check-aarch64:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$(AARCH64_CC) \
		CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="$(AARCH64_RUNNER)" \
		ANYROC_BACKEND=cpu ANYROC_TEST_CASES=$(AARCH64_CASES) \
		$(CARGO) test --release --target aarch64-unknown-linux-gnu --test solvers -- --quiet
