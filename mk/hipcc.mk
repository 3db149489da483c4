# make hipcc-tests  builds tests/hipcc into a folder whose `run` script needs no compiler, for a machine with a GPU
# make check-hipcc  runs that on every back end present, assembles its PTX, and tests the driver
#
# Both install the toolchain in TOOLCHAIN_DIR. HIP_TEST_FLAGS adds options to every compilation.

TOOLCHAIN_DIR ?= .cache/toolchain
PTXAS ?= .cache/ptxas-13.0/nvidia/cu13/bin/ptxas
HIP_TEST_FLAGS ?=

HIP_TESTS := $(abspath $(TARGET))/hip-tests
HIP_WORK := $(abspath $(TARGET))/hip-work
WITH_TOOLCHAIN := ANYROC_TOOLCHAIN=$(abspath $(TOOLCHAIN_DIR))
WITHOUT_TOOLCHAIN := ANYROC_TOOLCHAIN=/dev/null ANYROC_CACHE_DIR=/dev/null ANYROC_BACKEND=cpu
HIPCC := $(WITH_TOOLCHAIN) $(abspath $(ROCM))/bin/hipcc -Wall -Werror $(HIP_TEST_FLAGS)
# Those in a folder that is named after a back end run only there.
HIP_PROGRAMS := $(patsubst tests/hipcc/%.hip,%,$(filter-out %/debugged.hip,$(wildcard tests/hipcc/*.hip tests/hipcc/cpu/*.hip)))
HIP_NEEDS := tests/hipcc/check.h $(ROCM)/bin/hipcc | all toolchain

.PHONY: hipcc-tests check-hipcc check-hipcc-programs check-hipcc-driver check-hipcc-debugging toolchain

toolchain: dist/bin/anyroc
	@$(WITH_TOOLCHAIN) $< toolchain install > /dev/null

.cache/ptxas-13.0/nvidia/cu13/bin/ptxas:
	python3 -m pip install --quiet --no-deps --target .cache/ptxas-13.0 'nvidia-cuda-nvcc==13.0.*'

$(HIP_TESTS)/%: tests/hipcc/%.hip $(HIP_NEEDS)
	@rm -rf $(HIP_WORK)/$* && mkdir -p $(@D) $(HIP_WORK)/$*
	cd $(HIP_WORK)/$* && $(HIPCC) -save-temps $(abspath $<) -o $@

$(HIP_TESTS)/rdc: $(wildcard tests/hipcc/rdc/*) $(HIP_NEEDS)
	@mkdir -p $(@D) $(HIP_WORK)
	$(HIPCC) -fgpu-rdc -c tests/hipcc/rdc/library.hip -o $(HIP_WORK)/library.o
	$(AR) rcs $(HIP_WORK)/librdc.a $(HIP_WORK)/library.o
	$(HIPCC) -fgpu-rdc tests/hipcc/rdc/main.hip -L$(HIP_WORK) -lrdc -o $@

$(HIP_TESTS)/module: $(wildcard tests/hipcc/module/*) $(HIP_NEEDS)
	@mkdir -p $(@D)
	$(HIPCC) --genco tests/hipcc/module/kernels.hip -o $@.hipfb
	$(HIPCC) tests/hipcc/module/main.cpp -o $@

$(HIP_TESTS)/unload: $(wildcard tests/hipcc/unload/*) $(HIP_NEEDS)
	@mkdir -p $(@D)
	$(HIPCC) -shared -fPIC tests/hipcc/unload/plugin.hip -o $@.plugin && chmod -x $@.plugin
	$(HIPCC) tests/hipcc/unload/main.cpp -ldl -o $@

# The CPU takes other paths without optimisation, and for a module that it finishes at the first launch.
$(HIP_TESTS)/cpu/%: export ANYROC_HIPCC_TARGETS := cpu

$(HIP_TESTS)/cpu/%-O0: tests/hipcc/cpu/%.hip $(HIP_NEEDS)
	@mkdir -p $(@D)
	$(HIPCC) -O0 $< -o $@

$(HIP_TESTS)/cpu/%-at-launch: tests/hipcc/cpu/%.hip $(HIP_NEEDS)
	@mkdir -p $(@D)
	ANYROC_HIPCC_CPU_FINISH=launch $(HIPCC) $< -o $@

# It is too large for every instruction set, so without the toolchain its fallback runs.
$(HIP_TESTS)/cpu/divergence-large: tests/hipcc/cpu/divergence.hip $(HIP_NEEDS)
	@mkdir -p $(@D)
	$(HIPCC) -DFIRST_SEED=12 -DPROGRAMS=24 -Xarch_host -O0 $< -o $@

HIP_PROGRAMS += rdc module unload cpu/divergence-O0 cpu/waiting-O0 cpu/waiting-at-launch cpu/divergence-large

hipcc-tests: $(addprefix $(HIP_TESTS)/,$(HIP_PROGRAMS)) $(TARGET)/tests-c/probe
	@install -D -t $(HIP_TESTS)/lib $(LIBRARY) $(ROCM)/lib/libamdhip64.so.7 $(TARGET)/tests-c/probe
	@install -D -t $(HIP_TESTS)/lib/anyroc/rocm/bin $(ROCM)/bin/hipcc
	@install tests/hipcc/run $(HIP_TESTS)

check-hipcc: check-hipcc-programs check-hipcc-driver check-hipcc-debugging

# No GPU is needed to see that NVIDIA's assembler takes the PTX.
check-hipcc-programs: export ANYROC_CACHE_DIR := $(HIP_WORK)/cache
check-hipcc-programs: hipcc-tests $(TARGET)/tests-c/hip_modules | $(PTXAS)
	$(WITH_TOOLCHAIN) $(HIP_TESTS)/run
	for level in sse2 avx2; do $(WITH_TOOLCHAIN) ANYROC_BACKEND=cpu ANYROC_CPU_LEVEL=$$level $(HIP_TESTS)/cpu/divergence || exit; done
	$(WITHOUT_TOOLCHAIN) $(HIP_TESTS)/cpu/divergence-large
	$(WITHOUT_TOOLCHAIN) $(HIP_TESTS)/cpu/waiting-at-launch 2>&1 | grep -q 'anyroc toolchain install'
	$(WITH_TOOLCHAIN) ANYROC_BACKEND=cpu $(TARGET)/tests-c/hip_modules
	@for file in $(HIP_WORK)/*/*.ptx; do $(PTXAS) -w -O0 -arch sm_90 $$file -o /dev/null || exit; done

check-hipcc-driver: all toolchain
	+@$(WITH_TOOLCHAIN) tests/hipcc/driver dist

check-hipcc-debugging: all toolchain
	@mkdir -p $(HIP_WORK)
	$(WITH_TOOLCHAIN) tests/hipcc/cpu/debugging.sh $(ROCM)/bin/hipcc $(HIP_WORK)
