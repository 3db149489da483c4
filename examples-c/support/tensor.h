/* A 4-D tensor on the device: a descriptor and the memory that it describes. */
#ifndef TENSOR_H
#define TENSOR_H

#include <miopen/miopen.h>
#include <stddef.h>

typedef struct {
    int n, c, h, w;
} Shape;

typedef struct {
    miopenDataType_t type; /* miopenFloat or miopenHalf */
    miopenTensorLayout_t layout;
} Format;

typedef struct {
    Shape shape;
    miopenTensorDescriptor_t desc;
    void *data;
} Tensor;

/* A tensor as MIOpen's functions take it. */
#define ARG(tensor) (tensor).desc, (tensor).data

extern const Format FLOAT_NCHW;
/* Not const, since MIOpen's batch norm takes its scalars as `void *`. */
extern float ONE, ZERO;

size_t shape_count(Shape shape);
size_t shape_bytes(Shape shape, Format format);

/* Describes memory that the caller owns. */
Tensor tensor_view(Shape shape, Format format, void *data);
/* Allocates zeros. */
Tensor tensor_new(Shape shape, Format format);
/* Allocates a tensor with these values, which are in NCHW order whatever the format. */
Tensor tensor_from(miopenHandle_t miopen, Shape shape, Format format, const float *values);
void tensor_free(Tensor tensor);

/* Copies between the host and a FLOAT_NCHW tensor. */
void tensor_write(Tensor tensor, const float *values);
void tensor_read(Tensor tensor, float *values);

/* Device memory that convolutions share. It grows to the largest request. */
typedef struct {
    void *data;
    size_t size;
} Workspace;

void workspace_reserve(Workspace *workspace, size_t size);

#endif
