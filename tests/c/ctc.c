// The CTC loss, with its labels and lengths in host memory and in device memory.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)
#define ON_DEVICE(...) ((const int *)ARRAY(miopenInt32, __VA_ARGS__).data)

static miopenHandle_t handle;
static miopenCTCLossDescriptor_t descriptor;

static miopenStatus_t loss(miopenTensorDescriptor_t tensor, Array x, const int *labels, const int *label_lens, const int *input_lens,
                           Array losses, Array gradients) {
    return miopenCTCLoss(handle, tensor, x.data, labels, label_lens, input_lens, losses.data, tensor, gradients.data,
                         MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC, descriptor, NULL, 0);
}

static void the_descriptor(void) {
    miopenDataType_t type;
    int blank = -1;
    bool softmax = false;
    OK(miopenGetCTCLossDescriptor(descriptor, &type, &blank, &softmax));
    CHECK(type == miopenFloat && blank == 0 && softmax);
}

static void an_empty_target(miopenDataType_t type, double tolerance) {
    const double third = 1 / 3.0;
    Array losses = filled(type, NAN, 1), gradients = filled(type, NAN, 6);
    OK(loss(PACKED(type, 2, 1, 3), filled(type, 0, 6), NULL, INTS(0), INTS(2), losses, gradients));
    CLOSE(losses, VALUES(2 * log(3)), 1, 4 * tolerance);
    CLOSE(gradients, VALUES(-2 * third, third, third, -2 * third, third, third), 6, tolerance);
}

// Two samples of uniform logits. The first spells its label in three ways over two steps, and the second has one step.
static void check_two_samples(Array losses, Array gradients) {
    CLOSE(losses, VALUES(log(4 / 3.0), log(2)), 2, 1e-6);
    CLOSE(gradients, VALUES(1 / 6.0, -1 / 6.0, 0.5, -0.5, 1 / 6.0, -1 / 6.0, 7, 7), 8, 1e-6);
}

static void each_array_on_either_side(void) {
    const int *labels[] = {INTS(1, 1), ON_DEVICE(1, 1)}, *input_lens[] = {INTS(2, 1), ON_DEVICE(2, 1)};
    miopenTensorDescriptor_t tensor = PACKED(miopenFloat, 2, 2, 2);
    for (int sides = 0; sides < 8; sides++) {
        Array losses = filled(miopenFloat, NAN, 2), gradients = filled(miopenFloat, 7, 8);
        size_t bytes = 1;
        OK(miopenGetCTCLossWorkspaceSize(handle, tensor, tensor, labels[sides & 1], labels[sides >> 1 & 1], input_lens[sides >> 2],
                                         MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC, descriptor, &bytes));
        CHECK(bytes == 0);
        OK(loss(tensor, filled(miopenFloat, 5, 8), labels[sides & 1], labels[sides >> 1 & 1], input_lens[sides >> 2], losses, gradients));
        check_two_samples(losses, gradients);
    }
}

// The blank is clamped to the last class. The gradient is by the probabilities, although their logarithms are given.
static void without_the_softmax(void) {
    Array x = ARRAY(miopenFloat, log(0.5), log(0.5), log(0.25), log(0.75)), losses = filled(miopenFloat, NAN, 1);
    OK(miopenSetCTCLossDescriptor(descriptor, miopenFloat, 9, false));
    OK(loss(PACKED(miopenFloat, 2, 1, 2), x, INTS(0), INTS(1), INTS(2), losses, x));
    CLOSE(losses, VALUES(-log(0.625)), 1, 1e-6);
    CLOSE(x, VALUES(-1.6, -0.4, -1.6, -0.8), 4, 1e-6);
    OK(miopenSetCTCLossDescriptor(descriptor, miopenFloat, -4, true));
}

// A graph keeps a copy of host arrays, and reads device arrays at each launch.
static void in_a_graph(bool on_device) {
    int host[] = {1, 1, 2, 1};
    Array device = ARRAY(miopenInt32, 0, 0, 0, 0), x = filled(miopenFloat, 0, 8);
    Array losses = filled(miopenFloat, NAN, 2), gradients = filled(miopenFloat, 7, 8);
    const int *integers = on_device ? device.data : host;
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t executable;
    OK(hipStreamCreate(&stream) || miopenSetStream(handle, stream) || hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(loss(PACKED(miopenFloat, 2, 2, 2), x, integers, integers, integers + 2, losses, gradients));
    OK(hipStreamEndCapture(stream, &graph) || hipGraphInstantiateWithFlags(&executable, graph, 0));
    OK(hipMemcpy(device.data, host, sizeof host, hipMemcpyHostToDevice));
    memset(host, 0xff, sizeof host);
    OK(hipGraphLaunch(executable, stream) || hipStreamSynchronize(stream));
    check_two_samples(losses, gradients);
    if (on_device) {
        OK(hipMemcpy(device.data, INTS(1, 1, 2, 3), sizeof host, hipMemcpyHostToDevice));
        OK(hipGraphLaunch(executable, stream) || hipStreamSynchronize(stream));
        CLOSE(losses, VALUES(log(4 / 3.0), NAN), 2, 1e-6);
    }
    OK(hipGraphExecDestroy(executable) || hipGraphDestroy(graph) || miopenSetStream(handle, NULL) || hipStreamDestroy(stream));
}

static void bad_input(void) {
    miopenTensorDescriptor_t tensor = PACKED(miopenFloat, 2, 1, 3);
    Array x = filled(miopenFloat, 0, 6), losses = filled(miopenFloat, 7, 1), gradients = filled(miopenFloat, 7, 6);
    size_t bytes;
    BAD(loss(tensor, x, INTS(3), INTS(1), INTS(2), losses, gradients), "the label 3");
    BAD(loss(tensor, x, ON_DEVICE(-1), INTS(1), INTS(2), losses, gradients), "the label -1");
    BAD(loss(tensor, x, INTS(1), INTS(1), ON_DEVICE(3), losses, gradients), "inputLengths[0] is 3");
    BAD(loss(tensor, x, INTS(1), INTS(-1), INTS(2), losses, gradients), "labelLengths[0] is -1");
    BAD(loss(tensor, x, INTS(1, 1), INTS(2), INTS(2), losses, gradients), "2 labels with 1 repeats");
    BAD(loss(tensor, x, NULL, INTS(1), INTS(2), losses, gradients), "labels is null");
    BAD(loss(PACKED(miopenFloat, 2, 3), x, INTS(1), INTS(1), INTS(2), losses, gradients), "2 dimensions");
    BAD(loss(tensor, x, INTS(1), INTS(1), INTS(2), gradients, gradients), "losses overlaps");
    BAD(miopenGetCTCLossWorkspaceSize(handle, tensor, tensor, INTS(1, 2), INTS(2), INTS(1), MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC,
                                      descriptor, &bytes), "do not fit its 1 steps");
    HOLDS(losses, 7), HOLDS(gradients, 7, 7, 7, 7, 7, 7);
}

int main(void) {
    OK(miopenCreate(&handle) || miopenCreateCTCLossDescriptor(&descriptor));
    the_descriptor();
    an_empty_target(miopenFloat, 1e-7);
    an_empty_target(miopenDouble, 1e-15);
    an_empty_target(miopenHalf, 3e-4);
    an_empty_target(miopenBFloat16, 2e-3);
    each_array_on_either_side();
    without_the_softmax();
    in_a_graph(false);
    in_a_graph(true);
    bad_input();
    OK(miopenDestroyCTCLossDescriptor(descriptor) || miopenDestroy(handle));
    return finish();
}
