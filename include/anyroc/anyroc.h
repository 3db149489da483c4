// Generated from src/abi/ext by `make headers`.
// What anyroc adds to ROCm's interfaces.
#ifndef ANYROC_H
#define ANYROC_H

#include <miopen/miopen.h>

#ifdef __cplusplus
extern "C" {
#endif

// Which keys a query sees. It applies beside any additive mask.
typedef enum anyroc_causal_t {
    // All of them.
    ANYROC_CAUSAL_NONE = 0,
    // Query i sees the keys up to i, as with PyTorch's `is_causal`.
    ANYROC_CAUSAL_TOP_LEFT = 1,
    // Query i sees the keys up to i + keys - queries, as when the first keys come from a cache.
    ANYROC_CAUSAL_BOTTOM_RIGHT = 2,
} anyroc_causal_t;

// What both passes of attention must agree on. With only `scale` set, there is no causal mask and no dropout.
typedef struct anyroc_attention_options_t {
    // It multiplies the scores, and is usually 1 / sqrt(head size).
    double scale;
    anyroc_causal_t causal;
    // The probability that a weight is dropped, from 0 to 1.
    double dropout;
    // These choose the dropout mask, which is the same on every back end. Each offset gives an independent one.
    uint64_t seed;
    uint64_t offset;
    // Each is null, or a value in device memory that is added to the one above when the work runs. So a graph can
    // have a new mask on every launch.
    const uint64_t *device_seed;
    const uint64_t *device_offset;
} anyroc_attention_options_t;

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

// `o = dropout(softmax(scale * q * transpose(k) + mask)) * v`, in memory that is linear in the lengths.
//
// `q` is [batch, heads, queries, size], `k` [batch, key heads, keys, size], `v` [batch, key heads, keys, value size] and
// `o` [batch, heads, queries, value size], with any strides. The key heads divide the heads, and both sizes are at most
// 256. A query that sees no key gives zeros.
//
// `mask` may be null. It broadcasts to [batch, heads, queries, keys], and has `q`'s type or that of `stats`.
// `stats` may be null. It gets two packed [batch, heads, queries] arrays, of floats or, for double tensors, doubles:
// each query's largest score m, and then its 1 / sum(exp(score - m)).
miopenStatus_t anyroc_attention_forward(miopenHandle_t handle,
                                        const anyroc_attention_options_t *options,
                                        miopenTensorDescriptor_t qDesc,
                                        const void *q,
                                        miopenTensorDescriptor_t kDesc,
                                        const void *k,
                                        miopenTensorDescriptor_t vDesc,
                                        const void *v,
                                        miopenTensorDescriptor_t maskDesc,
                                        const void *mask,
                                        miopenTensorDescriptor_t oDesc,
                                        void *o,
                                        void *stats);

// Overwrites `dQ`, `dK` and `dV` with the gradients for `dO`. The arguments up to `stats` are those of the forward pass.
// Every run gives the same bits.
miopenStatus_t anyroc_attention_backward(miopenHandle_t handle,
                                         const anyroc_attention_options_t *options,
                                         miopenTensorDescriptor_t qDesc,
                                         const void *q,
                                         miopenTensorDescriptor_t kDesc,
                                         const void *k,
                                         miopenTensorDescriptor_t vDesc,
                                         const void *v,
                                         miopenTensorDescriptor_t maskDesc,
                                         const void *mask,
                                         miopenTensorDescriptor_t oDesc,
                                         const void *o,
                                         const void *stats,
                                         miopenTensorDescriptor_t dODesc,
                                         const void *dO,
                                         miopenTensorDescriptor_t dQDesc,
                                         void *dQ,
                                         miopenTensorDescriptor_t dKDesc,
                                         void *dK,
                                         miopenTensorDescriptor_t dVDesc,
                                         void *dV);

#ifdef __cplusplus
}
#endif

#endif
