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

// What ends a convolution or a matmul. Each passes NaN on.
typedef enum anyroc_activation_t {
    ANYROC_ACTIVATION_NONE = 0,
    ANYROC_ACTIVATION_RELU = 1,
    // min(max(x, 0), 6)
    ANYROC_ACTIVATION_RELU6 = 2,
    // x times the standard normal distribution function of x
    ANYROC_ACTIVATION_GELU = 3,
    // GELU's approximation by tanh
    ANYROC_ACTIVATION_GELU_TANH = 4,
    // x / (1 + exp(-x))
    ANYROC_ACTIVATION_SILU = 5,
} anyroc_activation_t;

// Which elements share their statistics, given a number `split`.
typedef enum anyroc_norm_t {
    // Those of the dimensions from `split` on.
    ANYROC_NORM_LAYER = 0,
    // The same, with the mean taken to be 0.
    ANYROC_NORM_RMS = 1,
    // Each of `split` groups of a sample's channels. The weight and the bias go by channel.
    ANYROC_NORM_GROUP = 2,
} anyroc_norm_t;

typedef struct anyroc_weights anyroc_weights;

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
    // If not 0, `stats` is one array: each query's log-sum-exp as PyTorch keeps it, which is 0 if it sees no key.
    int log_sum_exp;
} anyroc_attention_options_t;

// A filter or a matrix that the caller has promised not to change.
typedef anyroc_weights *anyroc_weights_t;

// Calls `work(data)` once on each of at least one and at most `threads` threads, and returns when all those calls have.
// `flags` is 0. `GOMP_parallel`, which GNU's, LLVM's and Intel's OpenMP all export, is such a function.
typedef void (*anyroc_fork_t)(void (*work)(void *data), void *data, unsigned int threads, unsigned int flags);

// Copies `x` to `y` bit for bit. The two have equal lengths and type; `x` may be permuted, sliced or broadcast.
miopenStatus_t anyroc_contiguous(miopenHandle_t handle,
                                 miopenTensorDescriptor_t xDesc,
                                 const void *x,
                                 miopenTensorDescriptor_t yDesc,
                                 void *y);

// Gives max pooling PyTorch's meaning: a window with a NaN gives NaN, and the index of its last NaN. Call it after
// setting the window.
miopenStatus_t anyroc_set_pooling_propagates_nan(miopenPoolingDescriptor_t poolDesc, bool propagates);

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
//
// `dMask` may be null. It gets the mask's gradient, in the mask's type. It broadcasts to [batch, heads, queries, keys], and
// is summed where it does. With it, the call takes scratch memory for all the scores.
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
                                         void *dV,
                                         miopenTensorDescriptor_t dMaskDesc,
                                         void *dMask);

// `y = activation(convolution(x, w) + bias + z)`. `bias` and `z` may be null, and `z` may be `y`.
miopenStatus_t anyroc_convolution(miopenHandle_t handle,
                                  miopenConvolutionDescriptor_t convDesc,
                                  miopenTensorDescriptor_t xDesc,
                                  const void *x,
                                  miopenTensorDescriptor_t wDesc,
                                  const void *w,
                                  miopenTensorDescriptor_t biasDesc,
                                  const void *bias,
                                  miopenTensorDescriptor_t zDesc,
                                  const void *z,
                                  anyroc_activation_t activation,
                                  miopenTensorDescriptor_t yDesc,
                                  void *y);

// `anyroc_convolution` with a constant filter.
miopenStatus_t anyroc_convolution_prepared(miopenHandle_t handle,
                                           miopenConvolutionDescriptor_t convDesc,
                                           miopenTensorDescriptor_t xDesc,
                                           const void *x,
                                           anyroc_weights_t weights,
                                           miopenTensorDescriptor_t biasDesc,
                                           const void *bias,
                                           miopenTensorDescriptor_t zDesc,
                                           const void *z,
                                           anyroc_activation_t activation,
                                           miopenTensorDescriptor_t yDesc,
                                           void *y);

// Sets a descriptor to one of these activations, so that batch norm can end in GELU or SiLU too.
miopenStatus_t anyroc_set_activation(miopenActivationDescriptor_t activDesc, anyroc_activation_t activation);

// `miopenCreateWithStream` on a device of the back end "rocm", "cuda" or "cpu", whichever one the process uses otherwise.
// The handle takes that device's own pointers and streams. HIP's calls stay with the process's back end.
miopenStatus_t anyroc_create_handle(miopenHandle_t *handle,
                                    const char *backend,
                                    int device,
                                    hipStream_t stream);

// In a dry run, a handle's operations check their arguments and make their plans, and touch no tensor. So other threads
// can compile a network's kernels ahead of its first step. A plan depends on whether the pointers are aligned to 16
// bytes. Find times nothing, and fusion plans and solutions are only checked.
miopenStatus_t anyroc_set_dry_run(miopenHandle_t handle, bool enable);

// Gives the CPU back end's later calls at most `threads` threads, or the default number for 0. With `fork` they are the
// host's, and with null the library's own. A problem that has run already keeps its plan, and so gets no more threads.
miopenStatus_t anyroc_set_host_threads(int threads, anyroc_fork_t fork);

// Makes the handle's operations on a GPU take their scratch memory from a framework's stream-ordered allocator, or with
// two nulls from the library's pool again. The CPU back end does not use it.
//
// A block must be aligned to 256 bytes. It goes back on the same thread before the call returns, the latest first, while
// work that uses it is still queued on the handle's stream. In a capture it must last as long as the graph.
miopenStatus_t anyroc_set_scratch_allocator(miopenHandle_t handle,
                                            miopenAllocatorFunction allocator,
                                            miopenDeallocatorFunction deallocator,
                                            void *context);

// `d = activation(alpha * a * b + beta * c + bias)`, for float types. Half types are summed in f32.
//
// `a` is [batch, m, k], `b` [batch, k, n], and `c` and `d` [batch, m, n]. A batch of 1 is shared, and may be left out.
// Each matrix has dense rows or dense columns, and `c` the same ones as `d`, which it may be. `bias` broadcasts to `d`.
// `c` and `bias` may be null. Beside half inputs, `c` and `d` may be floats.
miopenStatus_t anyroc_matmul(miopenHandle_t handle,
                             double alpha,
                             miopenTensorDescriptor_t aDesc,
                             const void *a,
                             miopenTensorDescriptor_t bDesc,
                             const void *b,
                             double beta,
                             miopenTensorDescriptor_t cDesc,
                             const void *c,
                             miopenTensorDescriptor_t biasDesc,
                             const void *bias,
                             anyroc_activation_t activation,
                             miopenTensorDescriptor_t dDesc,
                             void *d);

// `anyroc_matmul` with a constant `b`.
miopenStatus_t anyroc_matmul_prepared(miopenHandle_t handle,
                                      double alpha,
                                      miopenTensorDescriptor_t aDesc,
                                      const void *a,
                                      anyroc_weights_t weights,
                                      double beta,
                                      miopenTensorDescriptor_t cDesc,
                                      const void *c,
                                      miopenTensorDescriptor_t biasDesc,
                                      const void *bias,
                                      anyroc_activation_t activation,
                                      miopenTensorDescriptor_t dDesc,
                                      void *d);

// `y = (x - mean) * rstd * weight + bias`, with `rstd = 1 / sqrt(variance + epsilon)`. `y` may be `x`.
//
// `weight`, `bias`, `mean` and `rstd` may be null, though a bias needs a weight. They may have any float type.
miopenStatus_t anyroc_norm_forward(miopenHandle_t handle,
                                   anyroc_norm_t kind,
                                   int split,
                                   double epsilon,
                                   miopenTensorDescriptor_t xDesc,
                                   const void *x,
                                   miopenTensorDescriptor_t weightDesc,
                                   const void *weight,
                                   miopenTensorDescriptor_t biasDesc,
                                   const void *bias,
                                   miopenTensorDescriptor_t yDesc,
                                   void *y,
                                   miopenTensorDescriptor_t meanDesc,
                                   void *mean,
                                   miopenTensorDescriptor_t rstdDesc,
                                   void *rstd);

// Overwrites `dx`, `dw` and `db` with the gradients of `anyroc_norm_forward`, from the statistics that it saved.
//
// `weight`, `dw` and `db` may be null. RMS norm ignores `mean`. `dx` may be `x` or `dy`.
miopenStatus_t anyroc_norm_backward(miopenHandle_t handle,
                                    anyroc_norm_t kind,
                                    int split,
                                    miopenTensorDescriptor_t dyDesc,
                                    const void *dy,
                                    miopenTensorDescriptor_t xDesc,
                                    const void *x,
                                    miopenTensorDescriptor_t weightDesc,
                                    const void *weight,
                                    miopenTensorDescriptor_t meanDesc,
                                    const void *mean,
                                    miopenTensorDescriptor_t rstdDesc,
                                    const void *rstd,
                                    miopenTensorDescriptor_t dxDesc,
                                    void *dx,
                                    miopenTensorDescriptor_t dwDesc,
                                    void *dw,
                                    miopenTensorDescriptor_t dbDesc,
                                    void *db);

// Declares `w` constant. It is not copied, and must stay valid and unchanged until the weights are destroyed.
//
// The CPU back end packs it in the first call that uses it, and keeps the packed copy. A GPU reads it in place. Any
// handle on the same device, any thread and any batch size may share the weights.
miopenStatus_t anyroc_create_weights(miopenHandle_t handle,
                                     anyroc_weights_t *weights,
                                     miopenTensorDescriptor_t wDesc,
                                     const void *w);

// Frees the packed copies. Work that was queued or captured with the weights goes on, and still needs `w`.
miopenStatus_t anyroc_destroy_weights(anyroc_weights_t weights);

#ifdef __cplusplus
}
#endif

#endif
