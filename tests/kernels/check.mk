# make check-kernels: the solver tests plan their cases on stand-ins for these GPUs, and the real compilers then build a
# sample of every family of kernels that was asked for. HIPRTC_DIR, NVRTC_DIR and OLDEST_NVRTC_DIR may name folders that
# have the libraries.

KERNEL_TARGETS ?= gfx90a gfx942 gfx1030 gfx1100 gfx1201 sm_80 sm_89 sm_90a
KERNELS_PER_TARGET ?= 3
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

$(RECORDER)/libemulator.so: $(wildcard tests/emulator/*.cpp tests/emulator/*.h)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(STRICT) -shared -fPIC $(filter %.cpp,$^) -ldl -o $@

# The real HIP runtime goes first, so that the process gets the newer C++ library that it brings.
$(RECORDER)/libcuda.so.1: tests/kernels/recorder.cpp $(RECORDER)/libemulator.so $(HEADERS) | $(HIPRTC_DIR)
	$(CXX) -std=c++17 $(STRICT) -shared -fPIC $< -o $@ -ldl -Wl,--no-as-needed,-rpath,$(abspath $(HIPRTC_DIR)) \
		$(firstword $(wildcard $(HIPRTC_DIR)/libamdhip64.so.?) $(HIPRTC_DIR)/libamdhip64.so.6) $(RECORDER)/libemulator.so
	for name in libnvrtc.so.13 libamdhip64.so.7 libhiprtc.so.7; do ln -sf $(@F) $(@D)/$$name; done

check-kernels: $(RECORDER)/libcuda.so.1 | $(NVRTC_DIR) $(OLDEST_NVRTC_DIR)
	rm -rf $(RECORDER)/sources $(RECORDER)/cache && mkdir $(RECORDER)/sources
	RECORDER_TARGETS="$(KERNEL_TARGETS)" RECORDER_FOLDER=$(RECORDER)/sources ANYROC_CACHE_DIR=$(RECORDER)/cache \
		ANYROC_ROCM_PATH=$(RECORDER) ANYROC_CUDA_PATH=$(RECORDER) ANYROC_SKIP_SOLVERS=cudnn,cublas,miopen,rocblas \
		ANYROC_BACKEND=cpu ANYROC_TEST_STAGE=plan $(CARGO) test --release --test solvers -- --quiet --skip gradients_match
	tests/kernels/compile.py $(RECORDER)/sources $(KERNEL_TARGETS) --per-target $(KERNELS_PER_TARGET) \
		--hiprtc $(HIPRTC_DIR)/libhiprtc.so --nvrtc $(NVRTC_DIR)/libnvrtc.so.1[23] \
		--oldest-nvrtc $(OLDEST_NVRTC_DIR)/libnvrtc.so.12 --passed .cache/compiled-kernels
	rm -rf $(RECORDER)/sources $(RECORDER)/cache
