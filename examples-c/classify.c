/* Classifies a photograph with a published ResNet, through MIOpen, rocBLAS and anyroc's prepared weights.
 *
 * Loading turns the weights into a list of steps, and does all the slow work once: it folds each
 * batch norm into its convolution, declares the filter constant and, on a GPU, runs Find. A pass is then
 * one fused call a convolution. */
#include <anyroc.h>
#include <getopt.h>
#include <hip/hip_runtime_api.h>
#include <math.h>
#include <miopen/miopen.h>
#include <rocblas/rocblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/common.h"
#include "support/photo.h"
#include "support/safetensors.h"
#include "support/tensor.h"

enum { STAGES = 4, MOST_STEPS = 256, BUFFERS = 4, MOST_IMAGES = 1024, TOP = 5, NAME = 64 };
static const float BATCH_NORM_EPSILON = 1e-5f;

/* y = pool(x), or y = activation(convolution(x, filter) + bias + residual). */
typedef struct {
    Tensor x, y, filter, bias, residual;
    miopenPoolingDescriptor_t pooling;
    miopenConvolutionDescriptor_t convolution;
    anyroc_weights_t weights;
    anyroc_activation_t activation;
} Step;

typedef struct {
    miopenHandle_t miopen;
    rocblas_handle rocblas;
    Format format;
    Safetensors weights;
    Workspace workspace;
    Tensor buffers[BUFFERS];
    Step steps[MOST_STEPS];
    int step_count;
    Tensor features, class_weights, class_bias, logits, probabilities;
} Network;

/* Building the network */

/* Outputs take the buffers in turn, which keeps them in cache. That is safe, because no step reads
 * further back than three outputs. None is larger than the first, which sets the size. */
static Step *add_step(Network *net, Tensor x, Shape output) {
    if (net->step_count == MOST_STEPS) fail("%s has over %d layers", net->weights.path, MOST_STEPS);
    if (net->step_count == 0)
        for (int i = 0; i < BUFFERS; i++) net->buffers[i] = tensor_new(output, net->format);
    Tensor buffer = net->buffers[net->step_count % BUFFERS];
    if (shape_count(output) > shape_count(buffer.shape)) fail("%s is wider than a standard ResNet", net->weights.path);
    Step *step = &net->steps[net->step_count++];
    *step = (Step){.x = x, .y = tensor_view(output, net->format, buffer.data)};
    return step;
}

static Tensor add_pooling(Network *net, Tensor x, miopenPoolingMode_t mode, int window, int stride, int pad) {
    miopenPoolingDescriptor_t pooling;
    Shape out;
    CHECK(miopenCreatePoolingDescriptor(&pooling));
    CHECK(miopenSet2dPoolingDescriptor(pooling, mode, window, window, pad, pad, stride, stride));
    CHECK(miopenGetPoolingForwardOutputDim(pooling, x.desc, &out.n, &out.c, &out.h, &out.w));
    Step *step = add_step(net, x, out);
    step->pooling = pooling;
    return step->y;
}

/* At inference, batch norm only scales and shifts each channel: the filter and a bias can do that. */
static void load_folded(Network *net, const char *conv, const char *norm, int inputs, Tensor *filter, Tensor *bias) {
    const Safetensors *file = &net->weights;
    Shape shape = safetensors_shape(file, conv, "weight");
    shape.c = inputs;
    size_t channels = shape.n, taps = shape_count(shape) / channels;
    float *w = safetensors_read(file, conv, "weight", channels * taps);
    float *scale = safetensors_read(file, norm, "weight", channels);
    float *shift = safetensors_read(file, norm, "bias", channels);
    float *mean = safetensors_read(file, norm, "running_mean", channels);
    float *variance = safetensors_read(file, norm, "running_var", channels);
    for (size_t k = 0; k < channels; k++) {
        float gain = scale[k] / sqrtf(variance[k] + BATCH_NORM_EPSILON);
        for (size_t i = 0; i < taps; i++) w[k * taps + i] *= gain;
        shift[k] -= mean[k] * gain;
    }
    *filter = tensor_from(net->miopen, shape, net->format, w);
    *bias = tensor_from(net->miopen, (Shape){1, shape.n, 1, 1}, net->format, shift);
    free(w), free(scale), free(shift), free(mean), free(variance);
}

/* Later calls of the same sizes get the kernel that wins here. */
static void find_algorithm(Network *net, Step *step) {
    size_t size;
    int found;
    miopenConvAlgoPerf_t best;
    CHECK(miopenConvolutionForwardGetWorkSpaceSize(net->miopen, step->filter.desc, step->x.desc, step->convolution,
                                                   step->y.desc, &size));
    workspace_reserve(&net->workspace, size);
    CHECK(miopenFindConvolutionForwardAlgorithm(net->miopen, ARG(step->x), ARG(step->filter), step->convolution,
                                                ARG(step->y), 1, &found, &best, net->workspace.data,
                                                net->workspace.size, false));
}

static Step *add_convolution(Network *net, Tensor x, const char *conv, const char *norm, int stride,
                             anyroc_activation_t activation) {
    Tensor filter, bias;
    miopenConvolutionDescriptor_t convolution;
    Shape out;
    load_folded(net, conv, norm, x.shape.c, &filter, &bias);
    CHECK(miopenCreateConvolutionDescriptor(&convolution));
    CHECK(miopenInitConvolutionDescriptor(convolution, miopenConvolution, filter.shape.h / 2, filter.shape.w / 2,
                                          stride, stride, 1, 1));
    CHECK(miopenGetConvolutionForwardOutputDim(convolution, x.desc, filter.desc, &out.n, &out.c, &out.h, &out.w));
    Step *step = add_step(net, x, out);
    step->filter = filter;
    step->bias = bias;
    step->convolution = convolution;
    step->activation = activation;
    CHECK(anyroc_create_weights(net->miopen, &step->weights, ARG(filter)));
    if (strcmp(anyroc_backend(), "cpu") != 0) find_algorithm(net, step);
    return step;
}

/* The convolution `conv` of a block, with its batch norm `norm`. */
static Step *add_part(Network *net, Tensor x, const char *block, const char *conv, const char *norm, int stride,
                      anyroc_activation_t activation) {
    char conv_name[2 * NAME], norm_name[2 * NAME];
    snprintf(conv_name, sizeof conv_name, "%s.%s", block, conv);
    snprintf(norm_name, sizeof norm_name, "%s.%s", block, norm);
    return add_convolution(net, x, conv_name, norm_name, stride, activation);
}

/* A residual block: 3x3, 3x3 in the small ResNets, and 1x1, 3x3, 1x1 from ResNet-50 up. */
static Tensor add_block(Network *net, Tensor x, const char *block, int stride) {
    const anyroc_activation_t relu = ANYROC_ACTIVATION_RELU, none = ANYROC_ACTIVATION_NONE;
    bool bottleneck = safetensors_has(&net->weights, block, "conv3.weight");
    Tensor y = add_part(net, x, block, "conv1", "bn1", bottleneck ? 1 : stride, relu)->y;
    if (bottleneck) y = add_part(net, y, block, "conv2", "bn2", stride, relu)->y;
    if (safetensors_has(&net->weights, block, "downsample.0.weight"))
        x = add_part(net, x, block, "downsample.0", "downsample.1", stride, none)->y;
    Step *last = bottleneck ? add_part(net, y, block, "conv3", "bn3", 1, relu)
                            : add_part(net, y, block, "conv2", "bn2", 1, relu);
    last->residual = x;
    return last->y;
}

static Tensor load_tensor(Network *net, const char *layer, const char *field, Shape shape, Format format) {
    float *values = safetensors_read(&net->weights, layer, field, shape_count(shape));
    Tensor tensor = tensor_from(net->miopen, shape, format, values);
    free(values);
    return tensor;
}

/* The names in the file tell how many blocks each stage has, and of which kind. */
static void build(Network *net, Tensor images) {
    Tensor x = add_convolution(net, images, "conv1", "bn1", 2, ANYROC_ACTIVATION_RELU)->y;
    x = add_pooling(net, x, miopenPoolingMax, 3, 2, 1);
    for (int stage = 1; stage <= STAGES; stage++) {
        for (int index = 0;; index++) {
            char block[NAME];
            snprintf(block, sizeof block, "layer%d.%d", stage, index);
            if (index > 0 && !safetensors_has(&net->weights, block, "conv1.weight")) break;
            x = add_block(net, x, block, stage > 1 && index == 0 ? 2 : 1);
        }
    }
    net->features = x = add_pooling(net, x, miopenPoolingAverage, x.shape.h, 1, 0);

    int classes = safetensors_shape(&net->weights, "fc", "weight").n;
    net->class_weights = load_tensor(net, "fc", "weight", (Shape){classes, x.shape.c, 1, 1}, net->format);
    net->class_bias = load_tensor(net, "fc", "bias", (Shape){1, classes, 1, 1}, FLOAT_NCHW);
    net->logits = tensor_new((Shape){x.shape.n, classes, 1, 1}, FLOAT_NCHW);
    net->probabilities = tensor_new(net->logits.shape, FLOAT_NCHW);
}

/* Running it */

static void run_step(const Network *net, const Step *step) {
    if (step->pooling) {
        CHECK(
            miopenPoolingForward(net->miopen, step->pooling, &ONE, ARG(step->x), &ZERO, ARG(step->y), false, NULL, 0));
        return;
    }
    CHECK(anyroc_convolution_prepared(net->miopen, step->convolution, ARG(step->x), step->weights, ARG(step->bias),
                                      ARG(step->residual), step->activation, ARG(step->y)));
}

static void run(const Network *net) {
    for (int i = 0; i < net->step_count; i++) run_step(net, &net->steps[i]);

    /* rocBLAS is column-major, so it sees each row-major matrix transposed. */
    int images = net->logits.shape.n, classes = net->logits.shape.c, width = net->features.shape.c;
    const rocblas_datatype f32 = rocblas_datatype_f32_r;
    rocblas_datatype type = net->format.type == miopenHalf ? rocblas_datatype_f16_r : f32;
    CHECK(rocblas_gemm_ex(net->rocblas, rocblas_operation_transpose, rocblas_operation_none, classes, images, width,
                          &ONE, net->class_weights.data, type, width, net->features.data, type, width, &ZERO,
                          net->logits.data, f32, classes, net->logits.data, f32, classes, f32,
                          rocblas_gemm_algo_standard, 0, 0));
    CHECK(miopenConvolutionForwardBias(net->miopen, &ONE, ARG(net->class_bias), &ZERO, ARG(net->logits)));
    CHECK(miopenSoftmaxForward(net->miopen, &ONE, ARG(net->logits), &ZERO, ARG(net->probabilities)));
    CHECK(hipDeviceSynchronize());
}

static double seconds_a_pass(const Network *net) {
    double start = seconds(), elapsed;
    int passes = 0;
    do {
        run(net);
        elapsed = seconds() - start;
    } while (++passes < 3 || elapsed < 1);
    return elapsed / passes;
}

/* Input and output */

static Tensor load_images(const Network *net, const char *path, int batch) {
    Shape shape = {batch, 3, PHOTO_SIDE, PHOTO_SIDE};
    size_t size = shape_count(shape) / batch;
    float *values = allocate(shape_count(shape), sizeof(float));
    photo_load(path, values);
    for (int i = 1; i < batch; i++) memcpy(values + i * size, values, size * sizeof(float));
    Tensor images = tensor_from(net->miopen, shape, net->format, values);
    free(values);
    return images;
}

static void print_top(Tensor probabilities, const char *names_path) {
    size_t size;
    int classes = probabilities.shape.c;
    char *text = read_file(names_path, &size), **names = allocate(classes, sizeof *names);
    for (int i = 0; i < classes; i++)
        if (!(names[i] = strtok(i ? NULL : text, "\r\n")))
            fail("%s names %d classes, but the network has %d", names_path, i, classes);

    float *p = allocate(shape_count(probabilities.shape), sizeof(float));
    tensor_read(probabilities, p);
    if (isnan(p[0])) fail("the network gives NaN: its weights are damaged or too large for the type");
    for (int rank = 0; rank < TOP && rank < classes; rank++) {
        int best = 0;
        for (int i = 1; i < classes; i++)
            if (p[i] > p[best]) best = i;
        printf("%6.2f%%  %s\n", 100 * p[best], names[best]);
        p[best] = -1;
    }
    free(p), free(names), free(text);
}

static void save_logits(Tensor logits, const char *path) {
    size_t count = shape_count(logits.shape);
    float *values = allocate(count, sizeof(float));
    tensor_read(logits, values);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(values, sizeof(float), count, file) != count || fclose(file) != 0)
        fail("cannot write %s", path);
    free(values);
}

static int usage(FILE *stream, int status) {
    fputs(
        "usage: classify [OPTIONS] WEIGHTS.safetensors PHOTO.ppm CLASSES.txt\n"
        "  --batch N      run N copies of the photograph at once (default 1)\n"
        "  --half         store weights and activations as f16\n"
        "  --nchw         keep channels first (default: channels last)\n"
        "  --logits FILE  write every image's logits as raw f32\n",
        stream);
    return status;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"batch", required_argument, NULL, 'b'},  {"half", no_argument, NULL, 'f'},
                                            {"logits", required_argument, NULL, 'l'}, {"nchw", no_argument, NULL, 'n'},
                                            {"help", no_argument, NULL, 'h'},         {NULL, 0, NULL, 0}};
    /* The network lives as long as the process, which releases it. */
    static Network net = {.format = {miopenFloat, miopenTensorNHWC}};
    const char *logits_path = NULL;
    int batch = 1;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'b': batch = parse_count("--batch", optarg, MOST_IMAGES); break;
        case 'f': net.format.type = miopenHalf; break;
        case 'l': logits_path = optarg; break;
        case 'n': net.format.layout = miopenTensorNCHW; break;
        case 'h': return usage(stdout, 0);
        default: return usage(stderr, 2);
        }
    }
    if (argc - optind != 3) return usage(stderr, 2);
    const char *weights_path = argv[optind], *photo_path = argv[optind + 1], *names_path = argv[optind + 2];

    double start = seconds();
    CHECK(miopenCreate(&net.miopen));
    CHECK(rocblas_create_handle(&net.rocblas));
    net.weights = safetensors_open(weights_path);
    build(&net, load_images(&net, photo_path, batch));
    safetensors_close(&net.weights);
    run(&net);
    printf("%s on %s, ready in %.1f s\n", weights_path, anyroc_backend(), seconds() - start);

    print_top(net.probabilities, names_path);
    if (logits_path) save_logits(net.logits, logits_path);
    double pass = seconds_a_pass(&net);
    printf("%.1f images a second (%.2f ms a batch of %d, %s, %s)\n", batch / pass, 1e3 * pass, batch,
           net.format.type == miopenHalf ? "f16" : "f32", net.format.layout == miopenTensorNHWC ? "NHWC" : "NCHW");
    return 0;
}
