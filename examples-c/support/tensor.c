#include "tensor.h"

#include <hip/hip_runtime_api.h>

#include "common.h"

const Format FLOAT_NCHW = {miopenFloat, miopenTensorNCHW};
float ONE = 1, ZERO = 0;

size_t shape_count(Shape shape) { return (size_t)shape.n * shape.c * shape.h * shape.w; }

size_t shape_bytes(Shape shape, Format format) { return shape_count(shape) * (format.type == miopenHalf ? 2 : 4); }

Tensor tensor_view(Shape shape, Format format, void *data) {
    Tensor tensor = {shape, NULL, data};
    const int lengths[] = {shape.n, shape.c, shape.h, shape.w};
    CHECK(miopenCreateTensorDescriptor(&tensor.desc));
    CHECK(miopenSetNdTensorDescriptorWithLayout(tensor.desc, format.type, format.layout, lengths, 4));
    return tensor;
}

Tensor tensor_new(Shape shape, Format format) {
    void *data;
    CHECK(hipMalloc(&data, shape_bytes(shape, format)));
    CHECK(hipMemset(data, 0, shape_bytes(shape, format)));
    return tensor_view(shape, format, data);
}

Tensor tensor_from(miopenHandle_t miopen, Shape shape, Format format, const float *values) {
    Tensor staged = tensor_new(shape, FLOAT_NCHW);
    tensor_write(staged, values);
    if (format.type == FLOAT_NCHW.type && format.layout == FLOAT_NCHW.layout) return staged;
    Tensor tensor = tensor_new(shape, format);
    CHECK(miopenTransformTensor(miopen, &ONE, ARG(staged), &ZERO, ARG(tensor)));
    tensor_free(staged);
    return tensor;
}

void tensor_free(Tensor tensor) {
    CHECK(hipFree(tensor.data));
    CHECK(miopenDestroyTensorDescriptor(tensor.desc));
}

void tensor_write(Tensor tensor, const float *values) {
    size_t bytes = shape_bytes(tensor.shape, FLOAT_NCHW);
    CHECK(hipMemcpy(tensor.data, values, bytes, hipMemcpyHostToDevice));
}

void tensor_read(Tensor tensor, float *values) {
    size_t bytes = shape_bytes(tensor.shape, FLOAT_NCHW);
    CHECK(hipMemcpy(values, tensor.data, bytes, hipMemcpyDeviceToHost));
}

void workspace_reserve(Workspace *workspace, size_t size) {
    if (size <= workspace->size) return;
    CHECK(hipFree(workspace->data));
    CHECK(hipMalloc(&workspace->data, size));
    workspace->size = size;
}
