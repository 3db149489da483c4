// A server sees a new image size on every request. With an empty cache, only a layer's first call may start a compile.
// Prints each layer's milliseconds: the first call, the longest later one, and all of them.
#define _GNU_SOURCE
#include <ftw.h>
#include <glob.h>
#include <sys/mman.h>
#include <time.h>

#include "host.h"

typedef struct {
    const char *name;
    miopenDataType_t type;
    bool channels_last;
    enum { FORWARD, DGRAD, WGRAD } direction;
    int inputs, outputs, taps, stride;
} Layer;

static const Layer layers[] = {
    {"f16 NCHW forward, 3x3, 64 to 64", miopenHalf, false, FORWARD, 64, 64, 3, 1},
    {"f32 NCHW forward, 3x3, 64 to 128", miopenFloat, false, FORWARD, 64, 128, 3, 1},
    {"f16 NHWC forward, 7x7 by 2, 3 to 64", miopenHalf, true, FORWARD, 3, 64, 7, 2},
    {"bf16 NHWC dgrad, 3x3 by 2, 128 to 128", miopenBFloat16, true, DGRAD, 128, 128, 3, 2},
    {"bf16 NHWC forward, 3x3, 128 to 128", miopenBFloat16, true, FORWARD, 128, 128, 3, 1},
    {"f16 NCHW wgrad, 1x1, 96 to 40", miopenHalf, false, WGRAD, 96, 40, 1, 1},
};

static const Layer *layer;
static char cache[] = "/tmp/anyroc-test-XXXXXX";
static miopenHandle_t handle;
static miopenConvolutionDescriptor_t convolution;
static Array first, second, result;
static int longest_side, files;

static int count_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return (void)path, (void)status, (void)place, files += kind == FTW_F, 0;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return (void)status, (void)kind, (void)place, remove(path);
}

static int cached_kernels(void) {
    files = 0;
    CHECK(nftw(cache, count_file, 8, FTW_PHYS) == 0);
    return files;
}

static int running_compiles(void) {
    glob_t threads;
    int count = 0;
    CHECK(glob("/proc/self/task/*/comm", 0, NULL, &threads) == 0);
    for (size_t at = 0; at < threads.gl_pathc; at++) {
        char name[20];
        FILE *file = fopen(threads.gl_pathv[at], "r");
        count += file && fgets(name, sizeof name, file) && strcmp(name, "anyroc-compile\n") == 0;
        if (file) fclose(file);
    }
    globfree(&threads);
    return count;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// The inputs repeat a few values that have all their bits in use.
static void start(bool is_deterministic) {
    CHECK(mkdtemp(cache) && setenv("ANYROC_CACHE_DIR", cache, 1) == 0 && setenv("CUDA_CACHE_DISABLE", "1", 1) == 0);
    longest_side = on_emulator() ? 9 : 300;
    size_t count = (size_t)128 * (longest_side + 64) * longest_side + 128 * 128 * 9;
    double *values = calloc(count, sizeof *values);
    for (size_t at = 0; at < count; at++) values[at] = (double)(at % 101) / 97 - 0.5;
    first = upload(layer->type, values, count), second = upload(layer->type, values, count);
    result = filled(layer->type, 0, count);
    free(values);
    int pad = layer->taps / 2;
    OK(miopenCreate(&handle));
    OK(miopenCreateConvolutionDescriptor(&convolution));
    OK(miopenInitConvolutionDescriptor(convolution, miopenConvolution, pad, pad, layer->stride, layer->stride, 1, 1));
    OK(miopenSetConvolutionAttribute(convolution, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, is_deterministic));
}

static void stop(void) {
    OK(miopenDestroyConvolutionDescriptor(convolution));
    OK(miopenDestroy(handle));
    CHECK(nftw(cache, remove_file, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static miopenTensorDescriptor_t image(int n, int c, int h, int w) {
    return describe(layer->type, 4, INTS(n, c, h, w), layer->channels_last ? INTS(h * w * c, 1, w * c, c) : NULL);
}

// Runs the layer on its size with this number, and gives the milliseconds that it took.
static double run_size(int number) {
    const float one = 1, zero = 0;
    int shortest = on_emulator() ? 3 : 16, range = longest_side - shortest + 1;
    int h = shortest + (number * 89 + 208) % range, w = shortest + (number * 53 + 208) % range;
    miopenTensorDescriptor_t x = image(1, layer->inputs, h, w);
    miopenTensorDescriptor_t weights = image(layer->outputs, layer->inputs, layer->taps, layer->taps);
    miopenTensorDescriptor_t y = image(1, layer->outputs, (h - 1) / layer->stride + 1, (w - 1) / layer->stride + 1);
    double started = milliseconds();
#define CALL(name, a, b, output) name(handle, &one, a, first.data, b, second.data, convolution, 0, &zero, output, result.data, NULL, 0)
    OK(layer->direction == FORWARD ? CALL(miopenConvolutionForward, x, weights, y)
       : layer->direction == DGRAD ? CALL(miopenConvolutionBackwardData, y, weights, x)
                                   : CALL(miopenConvolutionBackwardWeights, y, x, weights));
    OK(hipDeviceSynchronize());
    return milliseconds() - started;
}

enum { COMPARED = 512 };

static void later_sizes_compile_nothing(void) {
    start(false);
    double first_call = run_size(0), all = first_call, longest = 0;
    int kernels = running_compiles();
    kernels += cached_kernels();
    double early[COMPARED], late[COMPARED], magnitude = 0, difference = 0;
    download(result, early, COMPARED);
    for (int number = 1; number < (on_emulator() ? 3 : 60); number++) {
        double time = run_size(number);
        all += time, longest = fmax(longest, time);
    }
    while (running_compiles() > 0) usleep(10000);
    CHECK(kernels > 0 && cached_kernels() <= kernels);

    // The first call may have had the kernel that stands in.
    run_size(0);
    download(result, late, COMPARED);
    for (int at = 0; at < COMPARED; at++) magnitude += fabs(late[at]), difference += fabs(late[at] - early[at]);
    CHECK(magnitude > 0 && difference < 1e-2 * magnitude);
    printf("%-40s %6.0f %6.1f %6.0f\n", layer->name, first_call, longest, all);
    stop();
}

static double (*outputs)[COMPARED];
static int earlier_sizes;

static void run_after_other_sizes(void) {
    start(true);
    for (int number = earlier_sizes; number >= 0; number--) run_size(number);
    download(result, outputs[earlier_sizes > 0], COMPARED);
    stop();
}

static void has_the_cost_model(void) {
    hipDeviceProp_t device;
    OK(hipGetDeviceProperties(&device, 0));
    _exit(strcmp(anyroc_backend(), "cuda") || device.major < 8);
}

int main(void) {
    if (outcome_of(start_child(has_the_cost_model)) != 0) return puts("skipped: this needs NVIDIA's tensor cores"), 0;
    bool is_brief = scaled(100, 1) < 100;
    for (layer = layers; layer < layers + (is_brief ? 1 : COUNT(layers)); layer++) IN_CHILD(later_sizes_compile_nothing);

    layer = &layers[1];
    outputs = mmap(NULL, 2 * sizeof *outputs, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (earlier_sizes = 0; earlier_sizes < 4 && !is_brief; earlier_sizes += 3) IN_CHILD(run_after_other_sizes);
    CHECK(is_brief || (outputs[0][0] != 0 && memcmp(outputs[0], outputs[1], sizeof *outputs) == 0));
    return finish_parent();
}
