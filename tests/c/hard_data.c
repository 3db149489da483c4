// Convolution and GEMM on fill values, sparse images, one-hot matrices and NaN, with default settings. Each output
// depends on its own inputs alone, and f32 is exact wherever plain f32 arithmetic is. The solver harness covers more.
#include "check.h"

static const float one = 1, zero = 0;
static miopenHandle_t handle;
static rocblas_handle blas;

static uint32_t random_bits(int bits) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> (64 - bits));
}

// Between -1 and 1, with all 24 bits in use.
static double full_float(void) {
    return ldexp((random_bits(24) | 0x800001) * (random_bits(1) ? 1.0 : -1.0), -24 - (int)random_bits(2));
}

static double *repeated(double value, size_t count) {
    double *values = malloc(count * sizeof *values);
    for (size_t at = 0; at < count; at++) values[at] = value;
    return values;
}

enum { X, W, Y };

// A 3×3 convolution with a padding of 1, as many outputs as inputs, and its three tensors on the host.
typedef struct {
    int batch, channels, side, groups;
    size_t counts[3];
    double *values[3];
} Layer;

static Layer layer(int batch, int channels, int side, int groups, double x, double w, double y) {
    size_t image = (size_t)batch * channels * side * side, filter = (size_t)channels * (channels / groups) * 9;
    return (Layer){batch, channels, side, groups, {image, filter, image},
                   {repeated(x, image), repeated(w, filter), repeated(y, image)}};
}

static void release(Layer *layer) {
    for (int at = X; at <= Y; at++) free(layer->values[at]);
}

// The sums for the tensor `written`, then the sums of their terms' magnitudes.
static double *reference(const Layer *layer, int written) {
    int side = layer->side, depth = layer->channels / layer->groups;
    double *sums = repeated(0, 2 * layer->counts[written]);
    for (size_t y = 0; y < layer->counts[Y]; y++) {
        int column = y % side, row = y / side % side, plane = (int)(y / side / side), k = plane % layer->channels;
        for (int term = 0; term < depth * 9; term++) {
            int i = row + term % 9 / 3 - 1, j = column + term % 3 - 1;
            if (i < 0 || i >= side || j < 0 || j >= side) continue;
            size_t x = ((size_t)(plane - k % depth + term / 9) * side + i) * side + j;
            size_t at[] = {x, (size_t)k * depth * 9 + term, y};
            int first = (written + 1) % 3, second = (written + 2) % 3;
            double product = (double)(float)layer->values[first][at[first]] * (float)layer->values[second][at[second]];
            sums[at[written]] += product;
            sums[layer->counts[written] + at[written]] += fabs(product);
        }
    }
    return sums;
}

// `algo` is one of the direction's algorithms. `fused` adds a bias of zeros in the same call.
static double *convolve(const Layer *layer, int written, int algo, bool fused) {
    miopenTensorDescriptor_t image = PACKED(miopenFloat, layer->batch, layer->channels, layer->side, layer->side);
    miopenTensorDescriptor_t filter = PACKED(miopenFloat, layer->channels, layer->channels / layer->groups, 3, 3);
    miopenConvolutionDescriptor_t conv;
    miopenActivationDescriptor_t identity;
    OK(miopenCreateConvolutionDescriptor(&conv));
    OK(miopenInitConvolutionDescriptor(conv, miopenConvolution, 1, 1, 1, 1, 1, 1));
    OK(miopenSetConvolutionGroupCount(conv, layer->groups));
    OK(miopenCreateActivationDescriptor(&identity));
    OK(miopenSetActivationDescriptor(identity, miopenActivationPASTHRU, 0, 0, 0));
    Array arrays[3], bias = filled(miopenFloat, 0, layer->channels);
    for (int at = X; at <= Y; at++) arrays[at] = upload(miopenFloat, layer->values[at], layer->counts[at]);
    void *x = arrays[X].data, *w = arrays[W].data, *y = arrays[Y].data;
    if (fused)
        OK(miopenConvolutionBiasActivationForward(handle, &one, image, x, filter, w, conv, algo, NULL, 0, &zero, NULL,
                                                  NULL, PACKED(miopenFloat, 1, layer->channels, 1, 1), bias.data,
                                                  identity, image, y));
    else if (written == Y)
        OK(miopenConvolutionForward(handle, &one, image, x, filter, w, conv, algo, &zero, image, y, NULL, 0));
    else if (written == X)
        OK(miopenConvolutionBackwardData(handle, &one, image, y, filter, w, conv, algo, &zero, image, x, NULL, 0));
    else
        OK(miopenConvolutionBackwardWeights(handle, &one, image, y, image, x, conv, algo, &zero, filter, w, NULL, 0));
    double *got = repeated(0, layer->counts[written]);
    download(arrays[written], got, layer->counts[written]);
    OK(miopenDestroyActivationDescriptor(identity));
    OK(miopenDestroyConvolutionDescriptor(conv));
    return got;
}

// The elements that are further from the reference than `share` of their own terms, under the GEMM, direct and
// Winograd labels, fused and not.
static size_t mistakes(const Layer *layer, int written, double share) {
    size_t count = layer->counts[written], wrong = 0;
    double *want = reference(layer, written);
    for (int run = 0; run < (written == Y ? 6 : 3); run++) {
        double *got = convolve(layer, written, INTS(0, 1, 3)[run % 3], run >= 3);
        for (size_t at = 0; at < count; at++)
            wrong += isfinite(want[at]) ? !(fabs(got[at] - want[at]) <= share * want[count + at])
                                        : !(got[at] == want[at] || (isnan(got[at]) && isnan(want[at])));
        free(got);
    }
    free(want);
    return wrong;
}

static void a_fill_value_reaches_only_its_readers(void) {
    const double fills[][2] = {{1e8, 1.0 / 144}, {1e3, 1.0 / 144}, {-9.96921e36, 0.01}, {INFINITY, 1}, {NAN, 1}};
    for (size_t at = 0; at < COUNT(fills); at++) {
        Layer flat = layer(2, 16, 20, 1, 1, fills[at][1], NAN);
        flat.values[X][(3 * 20 + 9) * 20 + 10] = fills[at][0];
        CHECK(mistakes(&flat, Y, 1e-4) == 0);
        // The same among data that would otherwise suit Winograd's method.
        for (size_t index = 0; index < flat.counts[W]; index++) flat.values[W][index] *= full_float();
        for (size_t index = 0; index < flat.counts[X]; index++) flat.values[X][index] *= full_float();
        CHECK(mistakes(&flat, Y, 1e-4) == 0);
        release(&flat);
    }
}

static void an_empty_window_gives_zero(void) {
    Layer sparse = layer(4, 16, 33, 1, 0, 1, 0);
    for (size_t at = 0; at < sparse.counts[X]; at++)
        if (random_bits(9) == 0) sparse.values[X][at] = sparse.values[Y][at] = 100 + 59900 * fabs(full_float());
    for (int written = X; written <= Y; written++) CHECK(mistakes(&sparse, written, 1e-4) == 0);
    release(&sparse);
}

static void an_identity_filter_keeps_every_bit(void) {
    Layer identity = layer(2, 64, 16, 1, 0, 0, 0);
    for (int k = 0; k < 64; k++) identity.values[W][(k * 64 + k) * 9 + 4] = 1;
    for (size_t at = 0; at < identity.counts[X]; at++) identity.values[X][at] = identity.values[Y][at] = full_float();
    CHECK(mistakes(&identity, Y, 0) == 0 && mistakes(&identity, X, 0) == 0);
    release(&identity);
}

static void sums_of_integers_are_exact(void) {
    Layer whole = layer(2, 64, 16, 1, 0, 0, 0);
    for (int at = X; at <= Y; at++)
        for (size_t index = 0; index < whole.counts[at]; index++) whole.values[at][index] = random_bits(8) - 127.0;
    for (int written = X; written <= Y; written++) CHECK(mistakes(&whole, written, 0) == 0);
    release(&whole);
}

// The first filter and the image hold integers. The other filters give no sign of that.
static void the_direct_algorithm_is_never_winograd(void) {
    Layer dense = layer(2, 64, 16, 1, 0, 0, 0);
    for (size_t at = 0; at < dense.counts[W]; at++)
        dense.values[W][at] = at < 64 * 9 ? random_bits(4) + 1.0 : full_float();
    for (size_t at = 0; at < dense.counts[X]; at++) dense.values[X][at] = random_bits(10) + 1.0;
    double *want = reference(&dense, Y);
    for (int fused = 0; fused < 2; fused++) {
        double *got = convolve(&dense, Y, miopenConvolutionFwdAlgoDirect, fused);
        CHECK(!memcmp(got, want, 16 * 16 * sizeof *got));
        free(got);
    }
    free(want);
    release(&dense);
}

static void a_nan_at_the_border_reaches_only_its_taps(void) {
    const int places[] = {0, 7, 14, 7 * 15, 7 * 15 + 14, 14 * 15 + 7, 15 * 15 - 1};
    for (size_t at = 0; at < COUNT(places); at++) {
        Layer depthwise = layer(4, 32, 15, 32, 0.5, 0, 0.25);
        depthwise.values[X][37 * 15 * 15 + places[at]] = NAN;
        CHECK(mistakes(&depthwise, W, 1e-4) == 0);
        release(&depthwise);
    }
}

// Each column of B has one element, so each element of C is one product: of 24 bits and 1, or of two 12-bit integers.
static void one_hot_products_are_exact(int side) {
    size_t count = (size_t)side * side;
    for (int kind = 0; kind < 3; kind++) {
        double *a = repeated(0, count), *b = repeated(0, count), *want = repeated(0, count);
        for (size_t at = 0; at < count; at++) a[at] = kind == 0 ? full_float() : random_bits(kind == 1 ? 24 : 12);
        for (size_t column = 0; column < (size_t)side; column++) {
            size_t hot = random_bits(16) % side;
            b[column * side + hot] = kind == 2 ? random_bits(12) : 1;
            for (int row = 0; row < side; row++)
                want[column * side + row] = a[hot * side + row] * b[column * side + hot];
        }
        Array A = upload(miopenFloat, a, count), B = upload(miopenFloat, b, count), C = filled(miopenFloat, NAN, count);
        OK(rocblas_sgemm(blas, rocblas_operation_none, rocblas_operation_none, side, side, side, &one, A.data, side,
                         B.data, side, &zero, C.data, side));
        SAME(C, want, count);
        free(a), free(b), free(want);
    }
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(rocblas_create_handle(&blas));
    a_fill_value_reaches_only_its_readers();
    an_empty_window_gives_zero();
    an_identity_filter_keeps_every_bit();
    sums_of_integers_are_exact();
    the_direct_algorithm_is_never_winograd();
    a_nan_at_the_border_reaches_only_its_taps();
    one_hot_products_are_exact(256);
    one_hot_products_are_exact(2048);
    OK(rocblas_destroy_handle(blas));
    OK(miopenDestroy(handle));
    return finish();
}
