// anyroc_attention_forward and anyroc_attention_backward.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

typedef anyroc_attention_options_t Options;
typedef miopenTensorDescriptor_t Tensor;

static miopenHandle_t handle;

// With scores of -96, a masked or padded key that scored 0 would outweigh every real one.
static void very_low_scores_have_finite_gradients(void) {
    enum { N = 64 };
    static double rows[N * N], expected[N * N], zeros[N * N];
    for (int at = 0; at < N * N; at++) rows[at] = at / N, expected[at] = 31.5;
    miopenDataType_t type = miopenBFloat16;
    Tensor all = PACKED(type, 1, 1, N, N);
    Options options = {.scale = 0.125};
    Array q = filled(type, -4, N * N), k = filled(type, 3, N * N), v = upload(type, rows, N * N);
    Array o = filled(type, NAN, N * N), dO = filled(type, 1, N * N), stats = filled(miopenFloat, NAN, 2 * N);
    Array dQ = filled(type, NAN, N * N), dK = filled(type, NAN, N * N), dV = filled(type, NAN, N * N);
    OK(anyroc_attention_forward(handle, &options, all, q.data, all, k.data, all, v.data, NULL, NULL, all, o.data,
                                stats.data));
    SAME(o, expected, N * N);
    CLOSE(stats, VALUES(-96), 1, 2e-5);
    OK(anyroc_attention_backward(handle, &options, all, q.data, all, k.data, all, v.data, NULL, NULL, all, o.data,
                                 stats.data, all, dO.data, all, dQ.data, all, dK.data, all, dV.data, NULL, NULL));
    // The terms' magnitudes add up to 384.
    CLOSE(dQ, zeros, N * N, 384e-6);
    HOLDS(dV, 1, 1, 1);
    HOLDS(dK, 1008, 1008);
}

// All scores are equal, so each query gets the mean of the values that it sees.
static void masks_and_grouped_heads(void) {
    Tensor queries = PACKED(miopenFloat, 1, 2, 3, 1), keys = PACKED(miopenFloat, 1, 1, 2, 1);
    Array q = filled(miopenFloat, 0, 6), k = filled(miopenFloat, 1, 2), v = ARRAY(miopenFloat, 2, 6);
    Array o = filled(miopenFloat, NAN, 6), stats = filled(miopenFloat, NAN, 12);
    Options options = {.scale = 1, .causal = ANYROC_CAUSAL_TOP_LEFT};
#define FORWARD(maskDesc, mask, stats) \
    anyroc_attention_forward(handle, &options, queries, q.data, keys, k.data, keys, v.data, maskDesc, mask, \
                             queries, o.data, stats)
    OK(FORWARD(NULL, NULL, NULL));
    HOLDS(o, 2, 4, 4, 2, 4, 4);
    options.causal = ANYROC_CAUSAL_BOTTOM_RIGHT;
    OK(FORWARD(NULL, NULL, stats.data));
    HOLDS(o, 0, 2, 4, 0, 2, 4);
    CLOSE(stats, VALUES(-INFINITY, 0, 0, -INFINITY, 0, 0, 0, 1, 0.5, 0, 1, 0.5), 12, 1e-6);

    // dQ and dK share one buffer, as the gradient of a packed projection does.
    Tensor spaced_queries = describe(miopenFloat, 4, INTS(1, 2, 3, 1), INTS(12, 6, 2, 1));
    Tensor spaced_keys = describe(miopenFloat, 4, INTS(1, 1, 2, 1), INTS(4, 4, 2, 1));
    Array dQ = filled(miopenFloat, 9, 12), dV = filled(miopenFloat, NAN, 2), dO = filled(miopenFloat, 1, 6);
    OK(anyroc_attention_backward(handle, &options, queries, q.data, keys, k.data, keys, v.data, NULL, NULL, queries,
                                 o.data, stats.data, queries, dO.data, spaced_queries, dQ.data, spaced_keys,
                                 (float *)dQ.data + 1, keys, dV.data, NULL, NULL));
    CLOSE(dQ, VALUES(0, 0, 0, 0, 0, 9, 0, 9, 0, 9, 0, 9), 12, 1e-6);
    CLOSE(dV, VALUES(3, 1), 2, 1e-6);

    // Frameworks also mask with the most negative number, which hides a key only beside one that it does not mask.
    const double lowest = -3.4028234663852886e38;
    options.causal = ANYROC_CAUSAL_NONE;
    Tensor rows = PACKED(miopenFloat, 3, 2);
    Array mask = ARRAY(miopenFloat, lowest, 0, lowest, lowest, -INFINITY, -INFINITY);
    OK(FORWARD(rows, mask.data, stats.data));
    HOLDS(o, 6, 4, 0, 6, 4, 0);
    OK(anyroc_attention_backward(handle, &options, queries, q.data, keys, k.data, keys, v.data, rows, mask.data, queries,
                                 o.data, stats.data, queries, dO.data, spaced_queries, dQ.data, spaced_keys,
                                 (float *)dQ.data + 1, keys, dV.data, NULL, NULL));
    CLOSE(dV, VALUES(1, 3), 2, 1e-6);
    OK(FORWARD(PACKED(miopenFloat, 1, 2, 1, 2), ARRAY(miopenFloat, 0, log(3), 0, -INFINITY).data, NULL));
    CLOSE(o, VALUES(5, 5, 5, 2, 2, 2), 6, 1e-5);

    options.log_sum_exp = 1, stats = filled(miopenFloat, 9, 7);
    OK(FORWARD(rows, ARRAY(miopenFloat, 1, -INFINITY, 0, 0, -INFINITY, -INFINITY).data, stats.data));
    CLOSE(stats, VALUES(1, log(2), 0, 1, log(2), 0, 9), 7, 1e-6);
#undef FORWARD
}

// Query 0 sees only key 0, and query 1 keys 0 and 1. The mask hides key 2, as it would the unused part of a cache.
static void hidden_keys_reach_no_query(miopenDataType_t type) {
    enum { SIZE = 8 };
    double keys[3 * SIZE] = {0}, values[3 * SIZE] = {0};
    for (int at = 0; at < SIZE; at++) keys[2 * SIZE + at] = values[2 * SIZE + at] = at % 2 ? NAN : INFINITY;
    values[0] = 2, values[1] = 4, values[SIZE] = 6, values[SIZE + 1] = NAN;
    Tensor all = PACKED(type, 1, 1, 3, SIZE), row = PACKED(type, 3);
    Array q = filled(type, 1, 3 * SIZE), k = upload(type, keys, 3 * SIZE), v = upload(type, values, 3 * SIZE);
    Array o = filled(type, 9, 3 * SIZE), stats = filled(miopenFloat, NAN, 6), mask = ARRAY(type, 0, 0, -INFINITY);
    Options options = {.scale = 1, .causal = ANYROC_CAUSAL_TOP_LEFT};
#define ARGUMENTS handle, &options, all, q.data, all, k.data, all, v.data, row, mask.data, all, o.data, stats.data
    OK(anyroc_attention_forward(ARGUMENTS));
    HOLDS(o, 2, 4, 0, 0, 0, 0, 0, 0, 4, NAN, 0, 0, 0, 0, 0, 0, 4, NAN, 0);

    // Queries 1 and 2 each give their keys a dS of -1 and 1.
    values[SIZE + 1] = 4, v = upload(type, values, 3 * SIZE);
    Array dQ = filled(type, 9, 3 * SIZE), dK = filled(type, 9, 3 * SIZE), dV = filled(type, 9, 3 * SIZE);
    Array dMask = filled(type, 9, 3);
    OK(anyroc_attention_forward(ARGUMENTS));
#define GRADIENTS all, q.data, all, dQ.data, all, dK.data, all, dV.data
    OK(anyroc_attention_backward(ARGUMENTS, GRADIENTS, row, dMask.data));
    BAD(anyroc_attention_backward(ARGUMENTS, GRADIENTS, PACKED(type, 2), dMask.data), "dMask has lengths");
    BAD(anyroc_attention_backward(ARGUMENTS, GRADIENTS, row, mask.data), "dMask is an output, but overlaps");
    HOLDS(dMask, -2, 2, 0);
    HOLDS(dQ, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    HOLDS(dK, -2, -2, -2, -2, -2, -2, -2, -2, 2, 2, 2, 2, 2, 2, 2, 2, 0, 0);
    HOLDS(dV, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0);
#undef ARGUMENTS
#undef GRADIENTS
}

// Equal terms round the same way every time, and one f32 accumulator would lose over 1e-4 of these sums. A stride of 0
// repeats a row.
static void long_sums_keep_their_digits(void) {
    enum { LONG = 1 << 20 };
    Tensor one = PACKED(miopenFloat, 1, 1, 1, 1), packed = PACKED(miopenFloat, 1, 1, LONG, 1);
    Tensor repeated = describe(miopenFloat, 4, INTS(1, 1, LONG, 1), INTS(1, 1, 0, 1));
    Array zero = filled(miopenFloat, 0, 1), x = filled(miopenFloat, 0.7, 1), sum = filled(miopenFloat, NAN, 1);
    Array stats = filled(miopenFloat, NAN, 2 * LONG), many = filled(miopenFloat, NAN, LONG);
    Array dQ = filled(miopenFloat, NAN, LONG), dK = filled(miopenFloat, NAN, 1);
    Options options = {.scale = 1};
    OK(anyroc_attention_forward(handle, &options, one, zero.data, repeated, x.data, repeated, x.data, NULL, NULL, one,
                                sum.data, stats.data));
    CLOSE(sum, VALUES(0.7), 1, 5e-5);
    // With an O of 0, each key's dS is 0.7 * 0.7 / LONG.
    OK(anyroc_attention_backward(handle, &options, one, zero.data, repeated, x.data, repeated, x.data, NULL, NULL, one,
                                 zero.data, stats.data, one, x.data, one, sum.data, packed, dQ.data, packed, many.data,
                                 NULL, NULL));
    CLOSE(sum, VALUES(0.343), 1, 3e-5);
    OK(anyroc_attention_forward(handle, &options, repeated, zero.data, one, x.data, one, x.data, NULL, NULL, packed,
                                many.data, stats.data));
    OK(anyroc_attention_backward(handle, &options, repeated, zero.data, one, x.data, one, x.data, NULL, NULL, packed,
                                 many.data, stats.data, repeated, x.data, packed, dQ.data, one, dK.data, one, sum.data,
                                 NULL, NULL));
    CLOSE(sum, VALUES(0.7 * LONG), 1, 5e-5 * LONG);
}

// V is the identity and the weights are equal, so O shows the dropout mask.
static void dropout_is_the_same_on_every_back_end(void) {
    Tensor square = PACKED(miopenFloat, 1, 1, 2, 2);
    Array zeros = filled(miopenFloat, 0, 4), v = ARRAY(miopenFloat, 1, 0, 0, 1), o = filled(miopenFloat, NAN, 4);
#define FORWARD() \
    anyroc_attention_forward(handle, &options, square, zeros.data, square, zeros.data, square, v.data, NULL, \
                             NULL, square, o.data, NULL)
    // The first words of Philox4x32-7 are 5f6fb709 for query 0, and 59ffb6eb for query 1.
    Options options = {.scale = 1, .dropout = 0.5};
    OK(FORWARD());
    HOLDS(o, 1, 0, 1, 0);
    options.dropout = 0x5c00 / 65536.0;
    OK(FORWARD());
    CLOSE(o, VALUES(32 / 41.0, 32 / 41.0, 32 / 41.0, 0), 4, 1e-6);
    options.dropout = 1;
    OK(FORWARD());
    HOLDS(o, 0, 0, 0, 0);

    // A graph keeps the options, and reads the device's seed and offset on each launch.
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t launchable;
    uint64_t *words = (uint64_t *)filled(miopenInt64, 0, 2).data;
    options = (Options){1, ANYROC_CAUSAL_NONE, 0.5, 3, 7, words, words + 1, 0};
    OK(hipStreamCreate(&stream));
    OK(miopenSetStream(handle, stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(FORWARD());
    OK(hipStreamEndCapture(stream, &graph));
    options.dropout = 0;
    OK(hipGraphInstantiateWithFlags(&launchable, graph, 0));
    OK(hipMemcpy(words, ((const int64_t[]){-3, -7}), 16, hipMemcpyHostToDevice));
    OK(hipGraphLaunch(launchable, stream));
    OK(hipStreamSynchronize(stream));
    HOLDS(o, 1, 0, 1, 0);
    OK(miopenSetStream(handle, NULL));
    OK(hipGraphExecDestroy(launchable));
    OK(hipGraphDestroy(graph));
    OK(hipStreamDestroy(stream));
#undef FORWARD
}

static void bad_input(void) {
    Tensor all = PACKED(miopenFloat, 1, 2, 2, 2), wide = PACKED(miopenFloat, 1, 1, 1, 257);
    Tensor endless = describe(miopenFloat, 4, INTS(1, 2, (1 << 30) + 1, 2), INTS(0, 0, 0, 1));
    Array x = filled(miopenFloat, 1, 300), o = filled(miopenFloat, 7, 300);
    Options options = {.scale = 1};
#define FORWARD(qDesc, kDesc, vDesc, maskDesc, oDesc, stats) \
    anyroc_attention_forward(handle, &options, qDesc, x.data, kDesc, x.data, vDesc, x.data, maskDesc, x.data, \
                             oDesc, o.data, stats)
    Tensor one = PACKED(miopenFloat, 1), three_heads = PACKED(miopenFloat, 1, 3, 2, 2);
    BAD(FORWARD(PACKED(miopenFloat, 2, 2, 2), all, all, one, all, NULL), "q has lengths [2, 2, 2]");
    BAD(FORWARD(all, PACKED(miopenFloat, 1, 2, 2, 3), all, one, all, NULL), "k has lengths [1, 2, 2, 3]");
    BAD(FORWARD(all, all, PACKED(miopenFloat, 1, 2, 3, 2), one, all, NULL), "v has lengths [1, 2, 3, 2]");
    BAD(FORWARD(all, all, all, one, three_heads, NULL), "o has lengths");
    BAD(FORWARD(three_heads, all, all, one, three_heads, NULL), "no multiple of k's 2");
    BAD(FORWARD(all, PACKED(miopenHalf, 1, 2, 2, 2), all, one, all, NULL), "k is f16");
    BAD(FORWARD(all, all, all, PACKED(miopenFloat, 3, 2), all, NULL), "do not broadcast");
    BAD(FORWARD(all, all, all, PACKED(miopenHalf, 1), all, NULL), "mask is f16");
    BAD(FORWARD(all, all, all, NULL, all, NULL), "maskDesc");
    BAD(FORWARD(all, endless, endless, one, all, NULL), "2^30 is the most");
    BAD(FORWARD(all, all, all, one, all, o.data), "o is an output, but overlaps");
    BAD(FORWARD(all, all, all, one, all, x.data), "overlaps q");
    REFUSED(FORWARD(wide, wide, wide, one, wide, NULL), miopenStatusNotImplemented, "head size of 257");
    BAD(anyroc_attention_backward(handle, &options, all, x.data, all, x.data, all, x.data, NULL, NULL, all, x.data, x.data,
                                  all, x.data, all, o.data, all, (float *)o.data + 8, all, (float *)o.data + 15, NULL,
                                  NULL),
        "dK is an output, but overlaps dV");
    options = (Options){.scale = NAN};
    BAD(FORWARD(all, all, all, one, all, NULL), "scale is NaN");
    options = (Options){.dropout = 1.5};
    BAD(FORWARD(all, all, all, one, all, NULL), "dropout is 1.5");
    options = (Options){.causal = (anyroc_causal_t)3};
    BAD(FORWARD(all, all, all, one, all, NULL), "causal is 3");
    options = (Options){.device_seed = (const uint64_t *)((uintptr_t)x.data + 4)};
    BAD(FORWARD(all, all, all, one, all, NULL), "device_seed");
    HOLDS(o, 7, 7, 7, 7, 7, 7, 7, 7, 7);
#undef FORWARD
}

int main(void) {
    OK(miopenCreate(&handle));
    very_low_scores_have_finite_gradients();
    masks_and_grouped_heads();
    hidden_keys_reach_no_query(miopenFloat), hidden_keys_reach_no_query(miopenHalf);
    long_sums_keep_their_digits();
    dropout_is_the_same_on_every_back_end();
    bad_input();
    OK(miopenDestroy(handle));
    return finish();
}
