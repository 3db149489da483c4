# make classify        runs ResNet-18 and ResNet-50 on a photograph, and fetches what it needs into .cache/
#                      MODELS=resnet50  WEIGHTS=folder of MODEL.safetensors  PHOTO=any image  OPTIONS='--batch 8 --half'
# make check-classify  compares their logits with PyTorch's
# make train           trains a small CNN on handwritten digits
# make train-mpi       does so on several devices or machines: RANKS=2  MPIRUN='mpirun --hostfile FILE'

DATA := .cache/data
MODELS ?= resnet18 resnet50
WEIGHTS ?= $(DATA)
RANKS ?= 2
MPICC ?= mpicc
MPIRUN ?= mpirun
SUPPORT := $(wildcard examples-c/support/*)
CLASSIFY := $(TARGET)/examples-c/classify
TRAIN := $(TARGET)/examples-c/train
PPM := $(DATA)/$(if $(PHOTO),converted,espresso).ppm
CLASSIFY_NEEDS := all $(CLASSIFY) $(MODELS:%=$(WEIGHTS)/%.safetensors) $(PPM) $(DATA)/classes.txt

fetch_with = scripts/python-with "$(1)" examples-c/tools/fetch.py

define link_with_support
@mkdir -p $(@D)
$(CC) -std=c99 $(STRICT) -Iexamples-c $(CFLAGS) $(filter %.c,$^) -o $@ $(LINK) \
	-Wl,-rpath,'$$ORIGIN/../lib:$(CURDIR)/dist/lib'
endef

.PHONY: classify check-classify train train-mpi $(DATA)/converted.ppm

classify: $(CLASSIFY_NEEDS)
	@for model in $(MODELS); do \
		echo; $(CLASSIFY) $(OPTIONS) $(WEIGHTS)/$$model.safetensors $(PPM) $(DATA)/classes.txt || exit; \
	done

check-classify: $(CLASSIFY_NEEDS)
	@for model in $(MODELS); do \
		scripts/python-with "timm numpy pillow" examples-c/tools/check_logits.py \
			$(CLASSIFY) $$model $(WEIGHTS)/$$model.safetensors $(PPM) $(DATA)/classes.txt || exit; \
	done

train: all $(TRAIN) $(DATA)/digits.csv
	$(TRAIN) $(DATA)/digits.csv

train-mpi: all $(TRAIN)-mpi $(DATA)/digits.csv
	$(MPIRUN) -n $(RANKS) $(TRAIN)-mpi $(DATA)/digits.csv

$(TRAIN)-mpi: private override CC = $(MPICC) -DWITH_MPI
$(TRAIN)-mpi: examples-c/train.c $(SUPPORT) $(HEADERS) | $(LIBRARY)
	$(link_with_support)

$(CLASSIFY) $(TRAIN): $(TARGET)/%: %.c $(SUPPORT) $(HEADERS) | $(LIBRARY)
	$(link_with_support)

$(TARGET)/tests-c/example_files: tests/c/example_files.c tests/c/check.h $(SUPPORT) $(HEADERS) | $(LIBRARY)
	$(link_with_support)

$(DATA)/%.safetensors:
	$(call fetch_with,huggingface_hub) weights $@ $*

%.safetensors:
	$(error $@ is missing: WEIGHTS must hold a MODEL.safetensors for each of MODELS)

$(DATA)/espresso.ppm:
	$(call fetch_with,pip pillow) photo $@

$(DATA)/converted.ppm:
	$(call fetch_with,pillow) photo $@ "$(PHOTO)"

$(DATA)/classes.txt $(DATA)/digits.csv:
	$(call fetch_with,pip) $(basename $(@F)) $@

# make bench        times every workload beside PyTorch on the GPU, or else the CPU, then the host's cost of a call
#                   DEVICE=cpu|cuda  LISTS=random|core|blas|FILE  ONLY=REGEX  TSV=FILE  PYTHON=one with torch and numpy
#                   SEED=N  COUNT=N, for the random list
# make bench-host   the host's cost alone, which needs no Python
# make bench-choice how far the solver that a call takes without Find is from the fastest
# make bench-fit    fits the convolutions' cost model to this NVIDIA GPU, and rewrites its weights
# make bench-find   how long a first Find takes, with an empty cache and in a later process

DEVICE ?= $(ANYROC_BACKEND)
HOST_COST := $(TARGET)/benches/host_cost
MEASURE_HOST_COST = $(DEVICE:%=ANYROC_BACKEND=%) $(HOST_COST)

.PHONY: bench bench-host bench-find bench-choice bench-fit

# Only the CPU's list of networks has rows for these peers.
BENCH_ON_CPU = $(filter cpu,$(or $(DEVICE),$(if $(wildcard /dev/nvidiactl /dev/kfd),cuda,cpu)))
BENCH_ENGINES = $(and $(BENCH_ON_CPU),$(filter networks,$(or $(LISTS),networks)),onnx onnxruntime openvino)

bench: all $(HOST_COST)
	scripts/python-with "torch numpy $(BENCH_ENGINES)" -m benches $(LISTS) --lib $(LIBRARY) $(DEVICE:%=--device %) \
		--only '$(value ONLY)' $(TSV:%=--tsv %) $(SEED:%=--seed %) $(COUNT:%=--count %)
	@echo
	@$(MEASURE_HOST_COST)

bench-host: all $(HOST_COST)
	@$(MEASURE_HOST_COST)

bench-choice: all
	scripts/python-with "torch numpy" -m benches.choice dist/bin/anyroc

bench-fit: all
	scripts/python-with "torch numpy" -m benches.fit dist/bin/anyroc

bench-find: all $(TARGET)/benches/first_find
	@$(DEVICE:%=ANYROC_BACKEND=%) benches/find-latency $(TARGET)/benches/first_find

$(TARGET)/benches/%: benches/%.c $(SUPPORT) $(HEADERS) | $(LIBRARY)
	$(link_with_support)
