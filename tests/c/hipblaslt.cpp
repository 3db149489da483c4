// hipBLASLt's matmul and transform, on values that can be worked out by hand.
#include <hipblaslt/hipblaslt-ext.hpp>
#include <set>

#include "check.h"

using Values = std::vector<double>;
using Result = hipblasLtMatmulHeuristicResult_t;

static hipblasLtHandle_t handle;
static hipblasLtMatmulPreference_t preference;

static Array array(const Values &values, miopenDataType_t type = miopenFloat) { return upload(type, values.data(), values.size()); }

#define IS(array, ...) SAME(array, Values(__VA_ARGS__).data(), Values(__VA_ARGS__).size())
#define IS_NEAR(array, ...) CLOSE(array, Values(__VA_ARGS__).data(), Values(__VA_ARGS__).size(), 1e-5)

struct Layout {
    hipblasLtMatrixLayout_t made = nullptr;

    Layout(hipDataType type, int rows, int columns) { OK(hipblasLtMatrixLayoutCreate(&made, type, rows, columns, rows)); }
    ~Layout() { OK(hipblasLtMatrixLayoutDestroy(made)); }
    operator hipblasLtMatrixLayout_t() const { return made; }

    template <class T> void set(hipblasLtMatrixLayoutAttribute_t name, T value) {
        OK(hipblasLtMatrixLayoutSetAttribute(made, name, &value, sizeof value));
    }

    void resize(int64_t rows, int64_t columns) {
        set(HIPBLASLT_MATRIX_LAYOUT_ROWS, rows), set(HIPBLASLT_MATRIX_LAYOUT_COLS, columns), set(HIPBLASLT_MATRIX_LAYOUT_LD, rows);
    }
};

// At first A = [1 3; 2 4] and B = [1 -1; 0 -1], so the product's columns are (1, 2) and (-4, -6).
struct Matmul {
    hipblasLtMatmulDesc_t desc = nullptr;
    Layout a_layout, b_layout, d_layout;
    Array a, b, c, d;
    float host_alpha = 1, host_beta = 0;
    const void *alpha = &host_alpha, *beta = &host_beta;

    explicit Matmul(hipDataType type = HIP_R_32F, miopenDataType_t stored = miopenFloat, hipblasComputeType_t compute = HIPBLAS_COMPUTE_32F)
        : a_layout(type, 2, 2), b_layout(type, 2, 2), d_layout(type, 2, 2), a(array({1, 2, 3, 4}, stored)),
          b(array({1, 0, -1, -1}, stored)), c(array({10, 20, 30, 40}, stored)), d(filled(stored, 99, 8)) {
        OK(hipblasLtMatmulDescCreate(&desc, compute, HIP_R_32F));
    }
    ~Matmul() { OK(hipblasLtMatmulDescDestroy(desc)); }

    template <class T> void set(hipblasLtMatmulDescAttributes_t name, T value) {
        OK(hipblasLtMatmulDescSetAttribute(desc, name, &value, sizeof value));
    }

    Array point(hipblasLtMatmulDescAttributes_t name, const Values &values, miopenDataType_t type = miopenFloat) {
        Array made = array(values, type);
        return set(name, made.data), made;
    }

    hipblasStatus_t run(const hipblasLtMatmulAlgo_t *algo = nullptr, hipStream_t stream = nullptr) {
        return hipblasLtMatmul(handle, desc, alpha, a.data, a_layout, b.data, b_layout, beta, c.data, d_layout, d.data, d_layout, algo,
                               nullptr, 0, stream);
    }

    Array with(hipblasLtEpilogue_t epilogue) { return set(HIPBLASLT_MATMUL_DESC_EPILOGUE, epilogue), OK(run()), d; }
};

static void activations() {
    Matmul matmul;
    IS(matmul.with(HIPBLASLT_EPILOGUE_DEFAULT), {1, 2, -4, -6, 99});
    IS(matmul.with(HIPBLASLT_EPILOGUE_RELU), {1, 2, 0, 0});
    matmul.point(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, {1, 4});
    IS(matmul.with(HIPBLASLT_EPILOGUE_BIAS), {2, 6, -3, -2});
    IS_NEAR(matmul.with(HIPBLASLT_EPILOGUE_GELU_BIAS), {1.9545977, 6, -0.0036374, -0.0454023});
    IS_NEAR(matmul.with(HIPBLASLT_EPILOGUE_SWISH_BIAS_EXT), {1.7615942, 5.9851643, -0.1422776, -0.2384058});
    IS_NEAR(matmul.with(HIPBLASLT_EPILOGUE_SIGMOID_EXT), {0.7310586, 0.8807971, 0.0179862, 0.0024726});
    matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT, -2.5f);
    matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT, 3.f);
    Array aux = matmul.point(HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, {9, 9, 9, 9, 9});
    matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(3));
    IS(matmul.with(HIPBLASLT_EPILOGUE_CLAMP_AUX_BIAS_EXT), {2, 3, -2.5, -2});
    IS(aux, {2, 6, 9, -3, -2});
}

static void gradients() {
    Matmul matmul;
    Array sums = matmul.point(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, {9, 9, 9});
    IS(matmul.with(HIPBLASLT_EPILOGUE_BGRADA), {1, 2, -4, -6});
    IS(sums, {4, 6, 9});
    matmul.with(HIPBLASLT_EPILOGUE_BGRADB);
    IS(sums, {1, -2, 9});
    matmul.point(HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, {0, 20, -20, 1});
    IS_NEAR(matmul.with(HIPBLASLT_EPILOGUE_DGELU_BGRAD), {0.5, 2, 0, -6.4977845});
    IS_NEAR(sums, {0.5, -4.4977845, 9});
}

static void scales() {
    Matmul matmul;
    matmul.host_beta = 1;
    matmul.point(HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER, {2, 3});
    matmul.point(HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER, {5, 7});
    matmul.point(HIPBLASLT_MATMUL_DESC_C_SCALE_POINTER, {0.5});
    matmul.point(HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER, {2});
    Array amax = matmul.point(HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER, {1000});
    IS(matmul.with(HIPBLASLT_EPILOGUE_DEFAULT), {30, 60, -50, -80});
    IS(amax, {40});
    for (auto mode : {HIPBLASLT_MATMUL_DESC_A_SCALE_MODE, HIPBLASLT_MATMUL_DESC_B_SCALE_MODE})
        matmul.set(mode, HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
    IS(matmul.with(HIPBLASLT_EPILOGUE_DEFAULT), {30, 80, -82, -212});

    Matmul by_rows;
    by_rows.set(HIPBLASLT_MATMUL_DESC_POINTER_MODE, HIPBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    by_rows.alpha = array({2, -1}).data;
    IS(by_rows.with(HIPBLASLT_EPILOGUE_DEFAULT), {2, -2, -8, 6});
}

// The same bytes are twice as large in the OCP types, whose largest E4M3 is 448.
static void eight_bits() {
    for (auto [type, product] : {std::pair{HIP_R_8F_E4M3, 4.0}, {HIP_R_8F_E4M3_FNUZ, 1.0}, {HIP_R_8F_E5M2, 4.0}, {HIP_R_8F_E5M2_FNUZ, 1.0}}) {
        Matmul matmul;
        matmul.a = array({0x40, 0, 0, -0x40}, miopenInt8), matmul.b = array({0x40, 0x40, 0, 0x40}, miopenInt8);
        matmul.a_layout.set(HIPBLASLT_MATRIX_LAYOUT_TYPE, type), matmul.b_layout.set(HIPBLASLT_MATRIX_LAYOUT_TYPE, type);
        IS(matmul.with(HIPBLASLT_EPILOGUE_DEFAULT), {product, -product, 0, -product});
    }
    Matmul saturating(HIP_R_8F_E4M3, miopenInt8);
    saturating.a = array({0x7e, 0x38, 0, 0}, miopenInt8), saturating.b = array({0x40, 0, 0x38, 0}, miopenInt8);
    IS(saturating.with(HIPBLASLT_EPILOGUE_DEFAULT), {0x7e, 0x40, 0x7e, 0x38});
    Matmul integers(HIP_R_8I, miopenInt8, HIPBLAS_COMPUTE_32I);
    integers.host_alpha = 30;
    IS(integers.with(HIPBLASLT_EPILOGUE_DEFAULT), {30, 60, -120, -128});
}

static void layouts() {
    Matmul matmul;
    for (Layout *layout : {&matmul.a_layout, &matmul.b_layout, &matmul.d_layout}) {
        layout->set(HIPBLASLT_MATRIX_LAYOUT_ORDER, HIPBLASLT_ORDER_ROW);
        layout->set(HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
    }
    REFUSED(matmul.run(), HIPBLAS_STATUS_INVALID_VALUE, "D");
    matmul.d_layout.set(HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t(4));
    matmul.point(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, {10, 20});
    IS(matmul.with(HIPBLASLT_EPILOGUE_BIAS), {9, 8, 19, 16, 9, 8, 19, 16});
}

// Whatever the heuristic or the C++ interface lists gives the same product.
static void algorithms() {
    Matmul matmul(HIP_R_16F, miopenHalf);
    matmul.a = array({1, 3, 2, 4}, miopenHalf), matmul.b = array({5, 7, 6, 8}, miopenHalf);
    matmul.set(HIPBLASLT_MATMUL_DESC_TRANSA, HIPBLAS_OP_T), matmul.set(HIPBLASLT_MATMUL_DESC_TRANSB, HIPBLAS_OP_T);
    matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE, HIPBLASLT_EPILOGUE_RELU_BIAS);
    matmul.point(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, {-25, 1}, miopenHalf);
    auto works = [&](hipblasLtMatmulAlgo_t &algo) {
        matmul.d = filled(miopenHalf, 99, 4);
        OK(matmul.run(&algo));
        IS(matmul.d, {0, 35, 6, 47});
    };

    std::vector<Result> ranked(32), all, again;
    int count = 0;
    OK(hipblasLtMatmulAlgoGetHeuristic(handle, matmul.desc, matmul.a_layout, matmul.b_layout, matmul.d_layout, matmul.d_layout,
                                       preference, 32, ranked.data(), &count));
    std::set<int> distinct;
    for (int at = 0; at < count; at++) works(ranked[at].algo), distinct.insert(hipblaslt_ext::getIndexFromAlgo(ranked[at].algo));
    CHECK(count >= 1 && (int)distinct.size() == count);

    OK(hipblaslt_ext::getAllAlgos(handle, hipblaslt_ext::GemmType::HIPBLASLT_GEMM, HIPBLAS_OP_T, HIPBLAS_OP_T, HIP_R_16F, HIP_R_16F,
                                  HIP_R_16F, HIP_R_16F, HIPBLAS_COMPUTE_32F, all));
    std::vector<int> supported;
    for (Result &result : all) {
        size_t workspace = 1;
        if (hipblaslt_ext::matmulIsAlgoSupported(handle, matmul.desc, matmul.alpha, matmul.a_layout, matmul.b_layout, matmul.beta,
                                                 matmul.d_layout, matmul.d_layout, result.algo, workspace))
            works(result.algo);  // The library then chooses.
        else CHECK(workspace == 0), supported.push_back(hipblaslt_ext::getIndexFromAlgo(result.algo));
    }
    OK(hipblaslt_ext::getAlgosFromIndex(handle, supported, again));
    CHECK(again.size() == supported.size() && (int)again.size() > count);
    for (Result &result : again) works(result.algo);
    supported = {1 << 20};
    REFUSED(hipblaslt_ext::getAlgosFromIndex(handle, supported, again), HIPBLAS_STATUS_INVALID_VALUE, "");
}

// A replay reads the device's scalars anew, and starts amax from 0.
static void graphs() {
    Matmul matmul;
    Array alpha = array({1}), amax = matmul.point(HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER, {0});
    matmul.set(HIPBLASLT_MATMUL_DESC_POINTER_MODE, HIPBLASLT_POINTER_MODE_DEVICE);
    matmul.alpha = alpha.data, matmul.beta = array({0}).data;
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t replay;
    OK(hipStreamCreate(&stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(matmul.run(nullptr, stream));
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiateWithFlags(&replay, graph, 0));
    IS(matmul.d, {99});
    for (float scale : {3.f, 2.f}) {
        OK(hipMemcpy(alpha.data, &scale, sizeof scale, hipMemcpyHostToDevice));
        OK(hipGraphLaunch(replay, stream));
        OK(hipStreamSynchronize(stream));
        IS(matmul.d, {scale, 2 * scale, -4 * scale, -6 * scale});
        IS(amax, {6 * scale});
    }
    OK(hipGraphExecDestroy(replay)), OK(hipGraphDestroy(graph)), OK(hipStreamDestroy(stream));
}

// These sizes give each of Hopper's tilings ragged edges and several rounds, which the harness's reference is too slow
// for. The operands repeat with prime periods, so few sums tell every element.
static void large() {
    if (!strcmp(anyroc_backend(), "cpu")) return (void)printf("skipped: the large products, which are for a GPU's tilings\n");
    constexpr int ROWS = 13, COLUMNS = 11;
    const int sizes[][3] = {{1032, 2896, 72},  {2088, 474, 520},  {504, 2896, 1544},  {1032, 1858, 1544}, {1032, 4280, 1544},
                            {3144, 474, 3080}, {3144, 647, 3080}, {1032, 2896, 3080}, {1032, 4280, 3080}};
    for (auto [m, n, k] : sizes) {
        Values rows(ROWS * k), columns(COLUMNS * k), sums(ROWS * COLUMNS), bias(m), a(m * k), b(k * n), d(m * n);
        for (Values *values : {&rows, &columns, &bias, &d}) small_integers(values->data(), values->size());
        for (int at = 0; at < m * k; at++) a[at] = rows[at % m % ROWS * k + at / m];
        for (int at = 0; at < k * n; at++) b[at] = columns[at % columns.size()];
        for (int at = 0; at < ROWS * COLUMNS * k; at++) sums[at / k] += rows[at % rows.size()] * columns[at / k / ROWS * k + at % k];

        Matmul matmul(HIP_R_16F, miopenHalf);
        matmul.a_layout.resize(m, k), matmul.b_layout.resize(k, n), matmul.d_layout.resize(m, n);
        matmul.a = array(a, miopenHalf), matmul.b = array(b, miopenHalf), matmul.c = matmul.d = array(d, miopenHalf);
        matmul.host_beta = 1;
        matmul.point(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, bias, miopenHalf);
        matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT, -100.f), matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT, 1000.f);
        for (int at = 0; at < m * n; at++) d[at] = fmax(d[at] + bias[at % m] + sums[at / m % COLUMNS * ROWS + at % m % ROWS], -100);
        SAME(matmul.with(HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT), d.data(), d.size());
    }
}

static void transform() {
    hipblasLtMatrixTransformDesc_t desc;
    hipblasOperation_t transpose = HIPBLAS_OP_T;
    OK(hipblasLtMatrixTransformDescCreate(&desc, HIP_R_32F));
    OK(hipblasLtMatrixTransformDescSetAttribute(desc, HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, &transpose, sizeof transpose));
    Layout a_layout(HIP_R_16F, 3, 2), c_layout(HIP_R_32F, 2, 3);
    Array a = array({1, 2, 3, 4, 5, 6}, miopenHalf), c = filled(miopenFloat, 100, 6);
    float alpha = 2, beta = -1;
    OK(hipblasLtMatrixTransform(handle, desc, &alpha, a.data, a_layout, &beta, c.data, c_layout, c.data, c_layout, nullptr));
    IS(c, {-98, -92, -96, -90, -94, -88});
    OK(hipblasLtMatrixTransform(handle, desc, &alpha, a.data, a_layout, nullptr, nullptr, nullptr, c.data, c_layout, nullptr));
    IS(c, {2, 8, 4, 10, 6, 12});
    OK(hipblasLtMatrixTransformDescDestroy(desc));
}

static void refusals() {
    Matmul matmul;
    matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE, HIPBLASLT_EPILOGUE_BIAS);
    REFUSED(matmul.run(), HIPBLAS_STATUS_INVALID_VALUE, "the bias is null");
    matmul.set(HIPBLASLT_MATMUL_DESC_BIAS_POINTER, matmul.d.data);
    REFUSED(matmul.run(), HIPBLAS_STATUS_INVALID_VALUE, "overlap");
    matmul.set(HIPBLASLT_MATMUL_DESC_EPILOGUE, HIPBLASLT_EPILOGUE_DEFAULT);
    matmul.a_layout.set(HIPBLASLT_MATRIX_LAYOUT_LD, int64_t(1));
    REFUSED(matmul.run(), HIPBLAS_STATUS_INVALID_VALUE, "Adesc");
    matmul.a_layout.set(HIPBLASLT_MATRIX_LAYOUT_LD, int64_t(2));
    matmul.a_layout.set(HIPBLASLT_MATRIX_LAYOUT_ORDER, HIPBLASLT_ORDER_COL16_4R8);
    REFUSED(matmul.run(), HIPBLAS_STATUS_NOT_SUPPORTED, "Adesc");
    IS(matmul.d, {99, 99, 99, 99});

    int64_t wide = 0;
    size_t bytes = 0;
    REFUSED(hipblasLtMatmulDescSetAttribute(matmul.desc, HIPBLASLT_MATMUL_DESC_BIAS_POINTER, &wide, 4), HIPBLAS_STATUS_INVALID_VALUE, "sizeInBytes is 4");
    OK(hipblasLtMatmulDescGetAttribute(matmul.desc, HIPBLASLT_MATMUL_DESC_EPILOGUE, &wide, sizeof wide, &bytes));
    CHECK(wide == HIPBLASLT_EPILOGUE_DEFAULT && bytes == 4);
}

int main() {
    int version = 0;
    OK(hipblasLtCreate(&handle)), OK(hipblasLtMatmulPreferenceCreate(&preference)), OK(hipblasLtGetVersion(handle, &version));
    CHECK(version == HIPBLASLT_VERSION_MAJOR * 100000 + HIPBLASLT_VERSION_MINOR * 100 + HIPBLASLT_VERSION_PATCH);
    for (auto test : {activations, gradients, scales, eight_bits, layouts, algorithms, graphs, large, transform, refusals}) test();
    OK(hipblasLtMatmulPreferenceDestroy(preference)), OK(hipblasLtDestroy(handle));
    return finish();
}
