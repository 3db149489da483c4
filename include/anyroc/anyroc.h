// Generated from src/abi/ext by `make headers`.
// What anyroc adds to ROCm's interfaces.
#ifndef ANYROC_H
#define ANYROC_H

#include <miopen/miopen.h>

#ifdef __cplusplus
extern "C" {
#endif

// Copies `x` to `y` bit for bit. The two have equal lengths and type; `x` may be permuted, sliced or broadcast.
miopenStatus_t anyroc_contiguous(miopenHandle_t handle,
                                 miopenTensorDescriptor_t xDesc,
                                 const void *x,
                                 miopenTensorDescriptor_t yDesc,
                                 void *y);

// Why this thread's last failed call failed: function, argument, value and rule. Never null, and empty until a call
// fails. The thread's next failure overwrites the text.
const char *anyroc_last_error(void);

// The back end in use, which this call starts if need be: "rocm", "cuda" or "cpu". It is "none" if the one that
// `ANYROC_BACKEND` names cannot start, and `anyroc_last_error` then says why.
const char *anyroc_backend(void);

#ifdef __cplusplus
}
#endif

#endif
