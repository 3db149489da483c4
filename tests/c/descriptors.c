// MIOpen's handles and descriptors: what is set reads back, and what is refused changes nothing.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)
#define EQUAL(array, ...) CHECK(!memcmp(array, INTS(__VA_ARGS__), sizeof INTS(__VA_ARGS__)))

static void handles(void) {
    miopenHandle_t handle, junk = (miopenHandle_t)&state;
    hipStream_t stream, got;
    size_t major = 0;
    OK(miopenGetVersion(&major, NULL, NULL));
    OK(hipStreamCreate(&stream));
    OK(miopenCreateWithStream(&handle, stream));
    OK(miopenGetStream(handle, &got));
    CHECK(major == MIOPEN_VERSION_MAJOR && got == stream);
    OK(miopenDestroy(handle));
    OK(hipStreamDestroy(stream));
    BAD(miopenDestroy(handle), "was destroyed");
    BAD(miopenSetStream(NULL, NULL), "miopenSetStream: handle is null");
    BAD(miopenSetStream(junk, NULL), "is not a MIOpen handle");
    BAD(miopenDestroy((miopenHandle_t)PACKED(miopenFloat, 1)), "is not a MIOpen handle");
    BAD(miopenCreate(NULL), "handle is null");
}

static void tensors(void) {
    miopenTensorDescriptor_t tensor;
    miopenDataType_t type;
    int rank = -1, v[8], lens[8], strides[8];
    size_t bytes;
    OK(miopenCreateTensorDescriptor(&tensor));
    OK(miopenGetTensorDescriptorSize(tensor, &rank));
    CHECK(rank == 0);
    BAD(miopenGetTensorNumBytes(tensor, &bytes), "never set");

    OK(miopenSetNdTensorDescriptorWithLayout(tensor, miopenHalf, miopenTensorNDHWC, INTS(2, 3, 4, 5, 6), 5));
    OK(miopenGetTensorDescriptor(tensor, NULL, lens, strides));
    EQUAL(lens, 2, 3, 4, 5, 6);
    EQUAL(strides, 360, 1, 90, 18, 3);
    OK(miopenSetTensorDescriptorV2(tensor, miopenInt8, 2, (const size_t[]){3, (size_t)1 << 32}, NULL));
    OK(miopenGetTensorNumBytes(tensor, &bytes));
    CHECK(bytes == (size_t)3 << 32);
    BAD(miopenGetTensorDescriptor(tensor, &type, lens, strides), "does not fit an int");
    OK(miopenSet4dTensorDescriptorEx(tensor, miopenDouble, 2, 3, 4, 5, 100, 0, 10, 2));

    REFUSED(miopenSetTensorDescriptor(tensor, miopenFloat, 0, lens, NULL), miopenStatusInvalidValue, "nbDims is 0");
    REFUSED(miopenSetTensorDescriptor(tensor, miopenFloat, 2, NULL, NULL), miopenStatusInvalidValue, "dimsA is null");
    BAD(miopenSetTensorDescriptor(tensor, miopenFloat, 9, lens, NULL), "nbDims is 9");
    BAD(miopenSetTensorDescriptor(tensor, miopenFloat, 2, INTS(2, 0), NULL), "dimsA[1] is 0");
    BAD(miopenSetTensorDescriptor(tensor, miopenFloat, 2, INTS(2, 2), INTS(-2, 1)), "stridesA[0] is -2");
    BAD(miopenSet4dTensorDescriptor(tensor, (miopenDataType_t)4, 1, 1, 1, 1), "dataType is 4");
    BAD(miopenSet4dTensorDescriptor(tensor, miopenFloat, 1 << 30, 1 << 30, 1 << 30, 1), "too many elements");
    BAD(miopenSetNdTensorDescriptorWithLayout(tensor, miopenHalf, miopenTensorNHWC, lens, 3), "num_lens is 3");

    OK(miopenGet4dTensorDescriptor(tensor, &type, v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7));
    OK(miopenGetTensorNumBytes(tensor, &bytes));
    EQUAL(v, 2, 3, 4, 5, 100, 0, 10, 2);
    CHECK(type == miopenDouble && bytes == 139 * 8);
    OK(miopenDestroyTensorDescriptor(tensor));
    BAD(miopenGetTensorDescriptorSize(tensor, &rank), "was destroyed");
}

static void convolutions(void) {
    miopenConvolutionDescriptor_t conv;
    miopenConvolutionMode_t mode;
    miopenConvolutionFindMode_t find_mode;
    miopenTensorDescriptor_t x = PACKED(miopenFloat, 2, 4, 9, 3), w = PACKED(miopenFloat, 4, 2, 3, 5);
    int v[9], value;
    OK(miopenCreateConvolutionDescriptor(&conv));
    OK(miopenInitConvolutionDescriptor(conv, miopenDepthwise, 1, 0, 2, 3, 2, 1));
    BAD(miopenGetConvolutionForwardOutputDim(conv, x, w, v, v + 1, v + 2, v + 3), "x has 4 channels");
    OK(miopenSetConvolutionGroupCount(conv, 2));
    BAD(miopenSetConvolutionGroupCount(conv, 0), "groupCount is 0");
    BAD(miopenInitConvolutionDescriptor(conv, miopenConvolution, 0, 0, 1, 0, 1, 1), "stride_w is 0");
    BAD(miopenInitConvolutionDescriptor(conv, (miopenConvolutionMode_t)7, 0, 0, 1, 1, 1, 1), "c_mode is 7");
    OK(miopenGetConvolutionDescriptor(conv, &mode, v, v + 1, v + 2, v + 3, v + 4, v + 5));
    EQUAL(v, 1, 0, 2, 3, 2, 1);
    CHECK(mode == miopenConvolution);
    // A filter wider than the image gives one output.
    OK(miopenGetConvolutionForwardOutputDim(conv, x, w, v, v + 1, v + 2, v + 3));
    EQUAL(v, 2, 4, 4, 1);

    OK(miopenSetConvolutionAttribute(conv, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 1));
    BAD(miopenSetConvolutionAttribute(conv, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 2), "value is 2");
    OK(miopenGetConvolutionAttribute(conv, MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, &value));
    OK(miopenSetConvolutionFindMode(conv, miopenConvolutionFindModeFast));
    OK(miopenGetConvolutionFindMode(conv, &find_mode));
    CHECK(value == 1 && find_mode == miopenConvolutionFindModeFast);

    OK(miopenInitConvolutionDescriptor(conv, miopenTranspose, 1, 0, 2, 3, 1, 1));
    OK(miopenSetTransposeConvOutputPadding(conv, 1, 2));
    OK(miopenGetConvolutionNdForwardOutputDim(conv, x, w, &value, v));
    EQUAL(v, 2, 2, 18, 13);
    OK(miopenSetTransposeConvOutputPadding(conv, 2, 0));
    BAD(miopenGetConvolutionNdForwardOutputDim(conv, x, w, &value, v), "output padding");

    OK(miopenInitConvolutionNdDescriptor(conv, 3, INTS(1, 2, 3), INTS(4, 5, 6), INTS(7, 8, 9), miopenConvolution));
    OK(miopenGetConvolutionNdDescriptor(conv, 3, &value, v, v + 3, v + 6, NULL));
    EQUAL(v, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    BAD(miopenGetConvolutionDescriptor(conv, &mode, v, v, v, v, v, v), "3 spatial dimensions");
    BAD(miopenInitConvolutionNdDescriptor(conv, 4, v, v, v, miopenConvolution), "spatialDim is 4");
    OK(miopenDestroyConvolutionDescriptor(conv));
}

static void activations(void) {
    miopenActivationDescriptor_t activation;
    miopenActivationMode_t mode;
    double a, b, g;
    OK(miopenCreateActivationDescriptor(&activation));
    for (int each = miopenActivationPASTHRU; each <= miopenActivationCLAMP; each++) {
        OK(miopenSetActivationDescriptor(activation, (miopenActivationMode_t)each, 1, 2, 3));
        BAD(miopenSetActivationDescriptor(activation, (miopenActivationMode_t)11, 0, 0, 0), "mode is 11");
        OK(miopenGetActivationDescriptor(activation, &mode, &a, &b, &g));
        CHECK((int)mode == each && a == 1 && b == 2 && g == 3);
    }
    OK(miopenDestroyActivationDescriptor(activation));
}

int main(void) {
    handles();
    tensors();
    convolutions();
    activations();
    return finish();
}
