// Prints what MIOpen's descriptors answer to seeded random input. It is built against AMD's library and against ours,
// and the two must print the same. Input on which docs/compatibility.md says that they differ is not drawn.
// AMD's header uses this name as C++ would.
typedef struct miopenTensorArgument_t miopenTensorArgument_t;

#include <miopen/miopen.h>
#include <stdint.h>
#include <stdio.h>

enum { CASES = 2000, MOST = 8 };

// Prints a call's name and whether it succeeded. Its results are shown only if it did.
#define CALL(function, ...) succeeded(#function, function(__VA_ARGS__))
#define SHOW(...) show((int)(sizeof((int[]){__VA_ARGS__}) / sizeof(int)), (int[]){__VA_ARGS__})
#define PICK(...) ((int[]){__VA_ARGS__})[between(0, sizeof((int[]){__VA_ARGS__}) / sizeof(int) - 1)]

static int between(int least, int most) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return least + (int)((seed >> 33) % (uint64_t)(most - least + 1));
}

static void draw(int count, int *values, int least, int most) {
    for (int at = 0; at < count; at++) values[at] = between(least, most);
}

static void show(int count, const int *values) {
    for (int at = 0; at < count; at++) printf(" %d", values[at]);
    printf(";");
}

static int succeeded(const char *function, miopenStatus_t status) {
    // We say "bad parameter" wherever MIOpen says "unknown error".
    printf("\n%s %d:", function, status == miopenStatusUnknownError ? miopenStatusBadParm : status);
    return status == miopenStatusSuccess;
}

static void show_tensor(miopenTensorDescriptor_t tensor) {
    int rank, lens[MOST], strides[MOST], v[8];
    miopenDataType_t type;
    size_t bytes;
    if (!CALL(miopenGetTensorDescriptorSize, tensor, &rank)) return;
    if (CALL(miopenGetTensorDescriptor, tensor, &type, lens, strides)) SHOW(type), show(rank, lens), show(rank, strides);
    if (CALL(miopenGetTensorNumBytes, tensor, &bytes)) printf(" %zu", bytes);
    if (rank == 4 && CALL(miopenGet4dTensorDescriptor, tensor, &type, v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7)) show(8, v);
}

// Packed, in either order of the channels where MIOpen has a name for it.
static void describe(miopenTensorDescriptor_t tensor, miopenDataType_t type, int rank, const int *lens) {
    if ((rank == 4 || rank == 5) && between(0, 1)) {
        CALL(miopenSetNdTensorDescriptorWithLayout, tensor, type, rank == 4 ? miopenTensorNHWC : miopenTensorNDHWC, lens, rank);
    } else {
        CALL(miopenSetTensorDescriptor, tensor, type, rank, lens, NULL);
    }
    show(rank, lens);
}

static miopenDataType_t float_type(void) { return PICK(miopenFloat, miopenHalf, miopenBFloat16); }

static void tensors(miopenTensorDescriptor_t tensor) {
    miopenDataType_t type = PICK(miopenHalf, miopenFloat, miopenInt32, miopenInt8, miopenBFloat16, miopenDouble, miopenInt64);
    int rank = between(1, MOST), lens[MOST], strides[MOST], set = 0;
    draw(MOST, lens, 1, 9);
    draw(MOST, strides, 1, 5000);
    if (between(0, 15) == 0) lens[0] = between(-1, 0);
    switch (between(0, 5)) {
        case 0: set = CALL(miopenSet4dTensorDescriptor, tensor, type, lens[0], lens[1], lens[2], lens[3]); break;
        case 1:
            set = CALL(miopenSet4dTensorDescriptorEx, tensor, type, lens[0], lens[1], lens[2], lens[3], strides[0], strides[1], strides[2], strides[3]);
            break;
        case 2: set = CALL(miopenSetTensorDescriptor, tensor, type, rank, lens, NULL); break;
        case 3: set = CALL(miopenSetTensorDescriptor, tensor, type, rank, lens, strides); break;
        case 4: set = CALL(miopenSetNdTensorDescriptorWithLayout, tensor, type, PICK(miopenTensorNCHW, miopenTensorNHWC, miopenTensorCHWN), lens, 4); break;
        default: set = CALL(miopenSetNdTensorDescriptorWithLayout, tensor, type, PICK(miopenTensorNCDHW, miopenTensorNDHWC), lens, 5);
    }
    if (set) show_tensor(tensor);
}

static void convolutions(miopenTensorDescriptor_t x, miopenTensorDescriptor_t w) {
    int count = between(2, 3), groups = PICK(1, 1, 2, 3), pads[3], strides[3], dilations[3], extra[3], x_lens[5], w_lens[5], v[MOST];
    miopenConvolutionMode_t mode = PICK(miopenConvolution, miopenConvolution, miopenTranspose, miopenGroupConv, miopenDepthwise), got;
    miopenConvolutionDescriptor_t convolution;
    draw(3, pads, 0, 4), draw(3, strides, 1, 4), draw(3, dilations, 1, 3), draw(3, extra, 0, 1);
    if (between(0, 15) == 0) (between(0, 1) ? strides : dilations)[1] = 0;
    show(count, pads), show(count, strides), show(count, dilations), show(count, extra), SHOW(mode, groups);
    CALL(miopenCreateConvolutionDescriptor, &convolution);
    int set = count == 2 && between(0, 1)
                  ? CALL(miopenInitConvolutionDescriptor, convolution, mode, pads[0], pads[1], strides[0], strides[1], dilations[0], dilations[1])
                  : CALL(miopenInitConvolutionNdDescriptor, convolution, count, pads, strides, dilations, mode);
    if (set) {
        CALL(miopenSetConvolutionGroupCount, convolution, groups);
        CALL(miopenSetTransposeConvNdOutputPadding, convolution, count, extra);
        CALL(miopenSetConvolutionAttribute, convolution, PICK(MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC), between(-2, 2));
        if (CALL(miopenGetConvolutionAttribute, convolution, MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL, v)) show(1, v);
        if (CALL(miopenGetConvolutionAttribute, convolution, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, v)) show(1, v);
        if (CALL(miopenGetConvolutionGroupCount, convolution, v)) show(1, v);
        if (CALL(miopenGetConvolutionSpatialDim, convolution, v)) show(1, v);
        if (CALL(miopenGetConvolutionDescriptor, convolution, &got, v, v + 1, v + 2, v + 3, v + 4, v + 5)) SHOW(got), show(6, v);
        if (CALL(miopenGetConvolutionNdDescriptor, convolution, count, v, pads, strides, dilations, &got)) {
            SHOW(got, v[0]), show(count, pads), show(count, strides), show(count, dilations);
        }

        draw(5, x_lens, 1, 30), draw(5, w_lens, 1, 7);
        w_lens[0] *= groups;
        x_lens[1] = (mode == miopenTranspose ? w_lens[0] : w_lens[1] * groups) + (w_lens[1] > 1 && between(0, 15) == 0);
        miopenDataType_t type = float_type();
        describe(x, type, count + 2, x_lens), describe(w, type, count + 2, w_lens);
        if (CALL(miopenGetConvolutionNdForwardOutputDim, convolution, x, w, v, v + 1)) show(v[0] + 1, v);
        if (CALL(miopenGetConvolutionForwardOutputDim, convolution, x, w, v, v + 1, v + 2, v + 3)) show(4, v);
    }
    CALL(miopenDestroyConvolutionDescriptor, convolution);
}

static void activations(void) {
    miopenActivationDescriptor_t activation;
    miopenActivationMode_t mode = between(miopenActivationPASTHRU, miopenActivationCLAMP);
    double alpha = between(-99, 99) / 7.0, beta = between(-99, 99) / 7.0, gamma = between(-99, 99) / 7.0;
    CALL(miopenCreateActivationDescriptor, &activation);
    CALL(miopenSetActivationDescriptor, activation, mode, alpha, beta, gamma);
    if (CALL(miopenGetActivationDescriptor, activation, &mode, &gamma, &alpha, &beta)) printf(" %d %a %a %a", mode, alpha, beta, gamma);
    CALL(miopenDestroyActivationDescriptor, activation);
}

static void poolings(miopenTensorDescriptor_t x, miopenTensorDescriptor_t y) {
    int count = between(2, 3), windows[3], pads[3], strides[3], lens[5], v[MOST];
    miopenPoolingMode_t mode = PICK(miopenPoolingMax, miopenPoolingAverage, miopenPoolingAverageInclusive);
    miopenIndexType_t index_type;
    miopenPoolingWorkspaceIndexMode_t index_mode;
    miopenPoolingDescriptor_t pooling;
    size_t bytes;
    draw(3, windows, 1, 6), draw(3, pads, 0, 3), draw(3, strides, 1, 4), draw(5, lens, 1, 30);
    for (int at = 0; at < count; at++) lens[2 + at] += windows[at] > lens[2 + at] + 2 * pads[at] ? windows[at] : 0;
    CALL(miopenCreatePoolingDescriptor, &pooling);
    if (count == 2 && between(0, 1)) CALL(miopenSet2dPoolingDescriptor, pooling, mode, windows[0], windows[1], pads[0], pads[1], strides[0], strides[1]);
    else CALL(miopenSetNdPoolingDescriptor, pooling, mode, count, windows, pads, strides);
    if (between(0, 1)) CALL(miopenSetPoolingIndexType, pooling, between(miopenIndexUint8, miopenIndexUint64));
    if (between(0, 1)) CALL(miopenSetPoolingWorkSpaceIndexMode, pooling, between(0, 1));
    if (CALL(miopenGetPoolingIndexType, pooling, &index_type)) SHOW(index_type);
    if (CALL(miopenGetPoolingWorkSpaceIndexMode, pooling, &index_mode)) SHOW(index_mode);
    if (count == 2 && CALL(miopenGet2dPoolingDescriptor, pooling, &mode, v, v + 1, v + 2, v + 3, v + 4, v + 5)) SHOW(mode), show(6, v);
    if (CALL(miopenGetNdPoolingDescriptor, pooling, count, &mode, v, windows, pads, strides)) {
        SHOW(mode, v[0]), show(count, windows), show(count, pads), show(count, strides);
    }

    describe(x, float_type(), count + 2, lens);
    if (count == 2 && CALL(miopenGetPoolingForwardOutputDim, pooling, x, v, v + 1, v + 2, v + 3)) show(4, v);
    if (CALL(miopenGetPoolingNdForwardOutputDim, pooling, x, count + 2, lens)) show(count + 2, lens);
    CALL(miopenSetTensorDescriptor, y, float_type(), count + 2, lens, NULL);
    if (CALL(miopenPoolingGetWorkSpaceSize, y, &bytes)) printf(" %zu", bytes);
    if (CALL(miopenPoolingGetWorkSpaceSizeV2, pooling, y, &bytes)) printf(" %zu", bytes);
    CALL(miopenDestroyPoolingDescriptor, pooling);
}

static void normalisations(miopenTensorDescriptor_t x, miopenTensorDescriptor_t derived) {
    int lens[5];
    miopenLRNDescriptor_t lrn;
    miopenLRNMode_t mode = between(miopenLRNWithinChannel, miopenLRNCrossChannel);
    unsigned window = (unsigned)between(1, 9);
    double alpha = between(0, 99) / 7.0, beta = between(0, 99) / 7.0, k = between(1, 99) / 7.0;
    size_t bytes;
    draw(5, lens, 1, 9);
    describe(x, float_type(), between(4, 5), lens);
    if (CALL(miopenDeriveBNTensorDescriptor, derived, x, PICK(miopenBNPerActivation, miopenBNSpatial))) show_tensor(derived);

    CALL(miopenCreateLRNDescriptor, &lrn);
    CALL(miopenSetLRNDescriptor, lrn, mode, window, alpha, beta, k);
    if (CALL(miopenGetLRNDescriptor, lrn, &mode, &window, &k, &alpha, &beta)) printf(" %d %u %a %a %a", mode, window, alpha, beta, k);
    describe(x, float_type(), 4, lens);
    if (CALL(miopenLRNGetWorkSpaceSize, x, &bytes)) printf(" %zu", bytes);
    CALL(miopenDestroyLRNDescriptor, lrn);
}

static void reductions(miopenHandle_t handle, miopenTensorDescriptor_t a, miopenTensorDescriptor_t c) {
    int rank = between(1, 6), lens[MOST];
    miopenReduceTensorDescriptor_t reduction;
    miopenReduceTensorOp_t operation = between(MIOPEN_REDUCE_TENSOR_ADD, MIOPEN_REDUCE_TENSOR_NORM2);
    miopenDataType_t type = PICK(miopenFloat, miopenHalf, miopenDouble);
    miopenNanPropagation_t nan = between(0, 1);
    miopenReduceTensorIndices_t indices = between(0, 1);
    miopenIndicesType_t index_type = MIOPEN_32BIT_INDICES;
    size_t bytes;
    draw(MOST, lens, 2, 9);
    describe(a, type, rank, lens);
    for (int reduced = between(1, rank); reduced > 0; reduced--) lens[between(0, rank - 1)] = 1;
    describe(c, type, rank, lens);
    CALL(miopenCreateReduceTensorDescriptor, &reduction);
    CALL(miopenSetReduceTensorDescriptor, reduction, operation, type, nan, indices, index_type);
    if (CALL(miopenGetReduceTensorDescriptor, reduction, &operation, &type, &nan, &indices, &index_type)) SHOW(operation, type, nan, indices, index_type);
    if (CALL(miopenGetReductionIndicesSize, handle, reduction, a, c, &bytes)) printf(" %zu", bytes);
    CALL(miopenDestroyReduceTensorDescriptor, reduction);
}

int main(void) {
    miopenHandle_t handle;
    if (!CALL(miopenCreate, &handle)) return 1;
    miopenTensorDescriptor_t x, y;
    CALL(miopenCreateTensorDescriptor, &x);
    CALL(miopenCreateTensorDescriptor, &y);
    for (int number = 0; number < CASES; number++) {
        printf("\ncase %d", number);
        tensors(x);
        convolutions(x, y);
        activations();
        poolings(x, y);
        normalisations(x, y);
        reductions(handle, x, y);
    }
    printf("\n");
    return miopenDestroyTensorDescriptor(x) || miopenDestroyTensorDescriptor(y) || miopenDestroy(handle);
}
