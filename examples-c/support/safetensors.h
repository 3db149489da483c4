/* Reads f32 tensors of up to four dimensions from a .safetensors file. */
#ifndef SAFETENSORS_H
#define SAFETENSORS_H

#include <stdbool.h>

#include "tensor.h"

typedef struct {
    const char *path;
    char *header; /* JSON without white space: each tensor's type, shape and place in `data` */
    char *file, *data;
    size_t data_size;
} Safetensors;

Safetensors safetensors_open(const char *path);
void safetensors_close(Safetensors *file);

/* A tensor's name is `layer`.`field`. */
bool safetensors_has(const Safetensors *file, const char *layer, const char *field);
/* Its lengths, padded on the right with ones. */
Shape safetensors_shape(const Safetensors *file, const char *layer, const char *field);
/* A copy of its values, which must be finite and `count` in number. The caller frees it. */
float *safetensors_read(const Safetensors *file, const char *layer, const char *field, size_t count);

#endif
