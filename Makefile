# make              lays out a relocatable dist/
# make install      copies it to $(DESTDIR)$(PREFIX), and make uninstall removes it
# make package      packs it as target/anyroc-VERSION-ARCH-linux.tar.gz
# make run          builds and runs the quickstart
# make test         runs every test on every back end present, or on the one that ANYROC_BACKEND names
# make test-bundle  makes a folder whose `run` script does the same on a machine without Rust
# make check-manual runs the commands in the README and the manual, `make test` among them
# make check-dropin tests the tarball, the jump libraries, the CMake packages and training under MPI
# make check-emulator  runs the GPU solvers on an emulated GPU
# make check-hipcc  tests hipcc and HIP kernels on every back end present, with a toolchain that it downloads
# make check-valgrind  runs the C tests under Valgrind
# make check-asan   runs them and the solver harness under AddressSanitizer, and check-tsan under ThreadSanitizer
# make check-sanitizer runs every GPU kernel under compute-sanitizer, on an NVIDIA GPU
# make check-kernels  compiles the GPU kernels with the real hipRTC and NVRTC, which it downloads
# make check-rocm   tests the AMD back end against AMD's real libraries, which it downloads, without a GPU
# make check-large  tests tensors of more than 2^31 elements, in 9 GB of memory
# make fuzz         runs the coverage-guided fuzzers for 10 minutes each
# make check-aarch64  runs a sample of the CPU solver tests on NEON, under qemu
# make check-netlib  runs netlib's BLAS testers, which it downloads
# make check-rocblas  runs AMD's rocblas-test, which it downloads
# make wheel        builds the Python package, which check-python tests, and check-models on published models
# make headers      writes include/ and docs/functions.md from src/abi
# make lint         checks formatting, clippy, rustdoc, the fuzz crate, the headers, and that each kernel parses alone
# make format-kernels  runs clang-format on the kernels

PREFIX ?= /usr/local
CARGO ?= cargo
TARGET := $(or $(CARGO_TARGET_DIR),target)
BUNDLE := $(TARGET)/test-bundle
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# Naming the target keeps a checker's instrumentation out of build scripts.
HOST_TRIPLE = $(shell rustc --print host-tuple)

CFLAGS ?= -O2
CXXFLAGS ?= -O2
STRICT := -Wall -Wextra -Werror -Iinclude/anyroc -Iinclude/anyroc/host
LINK := -Ldist/lib -lanyroc -lm -ldl -pthread
LIBRARY := dist/lib/libanyroc.so.0
HEADERS := $(shell find include -name '*.h' -o -name '*.hpp')

programs = $(basename $(notdir $(wildcard $(1)/*.c $(1)/*.cpp)))
EXAMPLES := $(addprefix $(TARGET)/examples-c/,$(call programs,examples-c))
C_TESTS := $(addprefix $(TARGET)/tests-c/,$(call programs,tests/c))

.PHONY: all run examples test test-bundle check-large headers clean cargo
.DELETE_ON_ERROR:

all:

# Cargo knows what is stale, so it always runs. Tests are built in the same call, to share the library's build.
cargo:
	@mkdir -p $(TARGET)
	$(CARGO) build --release --lib --bins $(CARGO_TARGETS) --message-format=json-render-diagnostics > $(TARGET)/artifacts.json

include mk/dist.mk

# The rules for the C and C++ programs of folder $(1), built in $(2). Each finds the library in a bundle or in dist/.
define program_rules
$(2)/%: $(1)/%.c $$(wildcard $(1)/*.h) $$(HEADERS) | $$(LIBRARY)
	@mkdir -p $$(@D)
	$$(CC) -std=c99 $$(STRICT) $$(CFLAGS) $$< -o $$@ $$(LINK) -Wl,-rpath,'$$$$ORIGIN/../lib:$$(CURDIR)/dist/lib'
$(2)/%: $(1)/%.cpp $$(wildcard $(1)/*.h) $$(HEADERS) | $$(LIBRARY)
	@mkdir -p $$(@D)
	$$(CXX) -std=c++17 $$(STRICT) $$(CXXFLAGS) $$< -o $$@ $$(LINK) -Wl,-rpath,'$$$$ORIGIN/../lib:$$(CURDIR)/dist/lib'
endef
$(eval $(call program_rules,examples-c,$(TARGET)/examples-c))
$(eval $(call program_rules,tests/c,$(TARGET)/tests-c))
$(eval $(call program_rules,tests/packaging/bundle,$(TARGET)/tests-c))

# The C tests are also built for each sanitizer.
builds_of = $(foreach folder,$(TARGET) $(TARGET)/asan $(TARGET)/tsan,$(addprefix $(folder)/tests-c/,$(1)))

# It must be able to unload the library.
$(call builds_of,reload): LINK := -ldl -pthread

examples: all $(EXAMPLES)

run: all $(TARGET)/examples-c/quickstart
	$(TARGET)/examples-c/quickstart

test-bundle: CARGO_TARGETS := --tests
test-bundle: all $(EXAMPLES) $(C_TESTS) $(TARGET)/tests-c/probe
	@tests/packaging/bundle/pack $(BUNDLE) $(TARGET) $(C_TESTS) $(TARGET)/examples-c/quickstart

test: test-bundle
	@tests/conformance/exports $(LIBRARY)
	@tests/conformance/interface/check
	@$(BUNDLE)/run $(TARGET)/tests-source/*

check-large: all $(TARGET)/tests-c/large_sizes
	$(TARGET)/tests-c/large_sizes --all

headers:
	ANYROC_WRITE_HEADERS=1 $(CARGO) test --release --test headers
	scripts/function-list > docs/functions.md
	@tests/conformance/interface/check --add

clean:
	$(CARGO) clean
	rm -rf dist

include mk/examples.mk mk/conformance.mk mk/gpu.mk mk/hipcc.mk mk/checkers.mk mk/python.mk mk/lint.mk
