# make check-emulator: runs the tests on the emulated GPU, as a card with waves of 64 and as a Hopper chip. Every
# solver of ours must take a case on one of the two.

EMULATOR := $(abspath $(TARGET))/emulator
EMULATED_CASES ?= 0.05
EMULATED := ANYROC_BACKEND=cuda ANYROC_CUDA_PATH=$(EMULATOR) ANYROC_CACHE_DIR=$(EMULATOR)/cache \
	ANYROC_SKIP_SOLVERS=cudnn,cublas ANYROC_TEST_CASES=$(EMULATED_CASES)
EMULATED_SOLVERS := $(BUNDLE)/each/solvers --quiet --show-output
HOPPER_TESTS := rnn::recurrence::forward convolution::f convolution::backward_weights_f convolution::one_tap convolution::strided gemm::f16 gemm::memory_bound_f32 matmul::linear attention::forward attention::backward

.PHONY: check-emulator

# Kernels link to the emulator by its soname, which the process then has loaded already.
$(EMULATOR)/libcuda.so.1: $(wildcard tests/fakes/emulator/*.cpp tests/fakes/emulator/*.h)
	@mkdir -p $(@D)
	cp $(filter %.h,$^) $(@D)
	$(CXX) -std=c++17 -O1 $(STRICT) -shared -fPIC -Wl,-soname,libanyroc_emulator.so $(filter %.cpp,$^) -ldl -o $@
	ln -sf $(@F) $(@D)/libnvrtc.so.13

check-emulator: test-bundle $(EMULATOR)/libcuda.so.1
	$(EMULATED) EMULATOR_WAVE=64 $(EMULATED_SOLVERS) > $(EMULATOR)/wave64.log 2>&1 || { cat $(EMULATOR)/wave64.log; exit 1; }
	$(EMULATED) EMULATOR_CAPABILITY=90 $(EMULATED_SOLVERS) $(HOPPER_TESTS) > $(EMULATOR)/hopper.log 2>&1 || { cat $(EMULATOR)/hopper.log; exit 1; }
	awk -f tests/fakes/emulator/coverage.awk $(EMULATOR)/wave64.log $(EMULATOR)/hopper.log
	for test in gemm_extremes new_sizes; do $(EMULATED) EMULATOR_CAPABILITY=90 $(BUNDLE)/each/$$test || exit; done
	for limited in 0 1; do $(EMULATED) EMULATOR_CAPABILITY=90 EMULATOR_PROCESSORS=6 EMULATOR_LIMITED=$$limited ANYROC_TEST_CASES=0.25 \
		ANYROC_SKIP_SOLVERS=rnn-by-steps $(EMULATED_SOLVERS) across_blocks extreme_values || exit; done
	for test in hip_runtime hip_host_work hip_capture capture_refusals hip_modules hip_registration graph_replay extents every_export fuzz_finds; do $(EMULATED) $(BUNDLE)/each/$$test || exit; done
	for test in graph_replay managed_memory; do $(EMULATED) EMULATOR_LIMITED=1 $(BUNDLE)/each/$$test || exit; done
	for test in managed_memory stream_networks out_of_memory processes threads flat_memory; do $(EMULATED) $(BUNDLE)/each/$$test || exit; done

# make check-kernels: the solver tests plan their cases on stand-ins for these GPUs, and the real compilers then build a
# sample of every family of kernels that was asked for. HIPRTC_DIR, NVRTC_DIR and OLDEST_NVRTC_DIR may name folders that
# have the libraries.

KERNEL_TARGETS ?= gfx90a gfx942 gfx1030 gfx1100 gfx1201 sm_80 sm_89 sm_90a
KERNELS_PER_TARGET ?= 3
PLANNED_CASES ?= 1
HIPRTC_DIR ?= .cache/hip-6.3.3/lib
NVRTC_DIR ?= .cache/nvrtc-13.2/nvidia/cu13/lib
OLDEST_NVRTC_DIR ?= .cache/nvrtc-12.0/nvidia/cuda_nvrtc/lib
CONDA ?= $(firstword $(shell command -v micromamba; command -v mamba; command -v conda) micromamba)

RECORDER := $(abspath $(TARGET))/kernel-recorder

.PHONY: check-kernels

.cache/hip-6.3.3/lib:
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge hip-runtime-amd=6.3.3

.cache/nvrtc-13.2/nvidia/cu13/lib:
	python3 -m pip install --quiet --target .cache/nvrtc-13.2 'nvidia-cuda-nvrtc==13.2.*'

.cache/nvrtc-12.0/nvidia/cuda_nvrtc/lib:
	python3 -m pip install --quiet --target .cache/nvrtc-12.0 'nvidia-cuda-nvrtc-cu12==12.0.*'

$(RECORDER)/libemulator.so: $(wildcard tests/fakes/emulator/*.cpp tests/fakes/emulator/*.h)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(STRICT) -shared -fPIC $(filter %.cpp,$^) -ldl -o $@

# The real HIP runtime goes first, so that the process gets the newer C++ library that it brings.
$(RECORDER)/libcuda.so.1: tests/fakes/recorder.cpp $(RECORDER)/libemulator.so $(HEADERS) | $(HIPRTC_DIR)
	$(CXX) -std=c++17 $(STRICT) -shared -fPIC $< -o $@ -ldl -Wl,--no-as-needed,-rpath,$(abspath $(HIPRTC_DIR)) \
		$(firstword $(wildcard $(HIPRTC_DIR)/libamdhip64.so.?) $(HIPRTC_DIR)/libamdhip64.so.6) $(RECORDER)/libemulator.so
	for name in libnvrtc.so.13 libamdhip64.so.7 libhiprtc.so.7; do ln -sf $(@F) $(@D)/$$name; done

check-kernels: $(RECORDER)/libcuda.so.1 | $(NVRTC_DIR) $(OLDEST_NVRTC_DIR)
	rm -rf $(RECORDER)/sources $(RECORDER)/cache && mkdir $(RECORDER)/sources
	RECORDER_TARGETS="$(KERNEL_TARGETS)" RECORDER_FOLDER=$(RECORDER)/sources ANYROC_CACHE_DIR=$(RECORDER)/cache \
		ANYROC_ROCM_PATH=$(RECORDER) ANYROC_CUDA_PATH=$(RECORDER) ANYROC_SKIP_SOLVERS=cudnn,cublas,miopen,rocblas,hipblaslt \
		ANYROC_BACKEND=cpu ANYROC_TEST_STAGE=plan ANYROC_TEST_CASES=$(PLANNED_CASES) \
		$(CARGO) test --release --test solvers -- --quiet --skip gradients_match
	tests/conformance/compile_kernels.py $(RECORDER)/sources $(KERNEL_TARGETS) --per-target $(KERNELS_PER_TARGET) \
		--hiprtc $(HIPRTC_DIR)/libhiprtc.so --nvrtc $(NVRTC_DIR)/libnvrtc.so.1[23] \
		--oldest-nvrtc $(OLDEST_NVRTC_DIR)/libnvrtc.so.12 --passed .cache/compiled-kernels
	rm -rf $(RECORDER)/sources $(RECORDER)/cache

# make check-rocm: see tests/conformance/rocm/check. ROCM_DIR may name a folder that tests/conformance/rocm/get-rocm has filled.

ROCM_DIR ?= .cache/rocm-7.2

ROCM_BUILD := $(abspath $(TARGET))/rocm-check
ROCM_FLAGS := -O1 -Wall -Wextra -Werror -D__HIP_PLATFORM_AMD__ -isystem $(ROCM_DIR)/usr/include
DOUBLE := $(ROCM_BUILD)/double/libamdhip64.so.7

.PHONY: check-rocm downloads

# What check-kernels and check-rocm fetch.
downloads: | $(ROCM_DIR)/run $(HIPRTC_DIR) $(NVRTC_DIR) $(OLDEST_NVRTC_DIR)

$(ROCM_DIR)/run:
	tests/conformance/rocm/get-rocm $(@D)

# hipRTC opens the runtime by its bare name, to learn which GPU MIOpen's kernels are for.
$(DOUBLE): $(wildcard tests/fakes/hip/*) | $(ROCM_DIR)/run
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(ROCM_FLAGS) -shared -fPIC $(filter %.cpp,$^) -o $@ \
		-Wl,-soname,$(@F),--version-script,tests/fakes/hip/versions.map
	ln -sf $(@F) $(@D)/libamdhip64.so

$(ROCM_BUILD)/dispatch: tests/conformance/rocm/dispatch.cpp tests/c/check.h $(HEADERS) $(DOUBLE) | $(LIBRARY)
	$(CXX) -std=c++17 $(STRICT) $< -o $@ $(DOUBLE) $(LINK)

$(ROCM_BUILD)/descriptors-anyroc: tests/conformance/rocm/descriptors.c $(HEADERS) $(DOUBLE) | $(LIBRARY)
	$(CC) -std=c99 $(STRICT) $< -o $@ $(LINK)

$(ROCM_BUILD)/descriptors-amd: tests/conformance/rocm/descriptors.c $(DOUBLE)
	$(CC) -std=gnu11 $(ROCM_FLAGS) $< -o $@ $(ROCM_DIR)/usr/lib/x86_64-linux-gnu/libMIOpen.so.1 -Wl,--allow-shlib-undefined

$(ROCM_BUILD)/layer-amd: examples/rocm/layer.cpp $(DOUBLE)
	$(CXX) $(ROCM_FLAGS) $< -o $@ -Wl,--allow-shlib-undefined \
		$(addprefix $(ROCM_DIR)/usr/lib/x86_64-linux-gnu/,libMIOpen.so.1 librocblas.so.5 libamdhip64.so.7)

check-rocm: CARGO_TARGETS := --test rocm --test solvers
check-rocm: all $(addprefix $(ROCM_BUILD)/,dispatch descriptors-anyroc descriptors-amd layer-amd) \
		$(addprefix $(TARGET)/tests-c/,probe hip_host_work hip_capture hip_graph_nodes hip_memory hip_registration)
	CARGO=$(CARGO) tests/conformance/rocm/check $(abspath $(ROCM_DIR)) $(ROCM_BUILD) $(TARGET)/tests-c/probe
