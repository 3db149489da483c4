// Every export of hipBLAS's LAPACK routines, on matrices whose factors are exact, and the positions that `info` gives
// for bad arguments. The solvers' own tests cover sizes and rounding.
#include "blas_call.h"

static const int N = 5, NRHS = 2;
static const int PIVOTS[N] = {3, 3, 5, 4, 5};

static double slack(const Type &type) { return type.part == miopenFloat ? 1e-4 : 1e-12; }

// Integers on the device, which are strided in every form.
struct Integers : Operand {
    explicit Integers(int len) : Operand(I32, len, 1, 0, [](int i, int) { return i; }) {}
    Argument pivots() { return {form == STRIDED ? std::vector<intptr_t>{address(), span} : std::vector{address()}, 0, rocblas_status_success}; }
    Argument required() { return {{address()}, 0, rocblas_status_invalid_pointer}; }
    intptr_t address() { return (intptr_t)pointer(false); }
};

static Argument on_host(int &info) { return {{(intptr_t)&info}, 0, rocblas_status_invalid_pointer}; }

static void fill(Operand &operand, const Element &values) {
    operand.each([&](int member, int i, int j) { operand.at(member, i, j) = values(member, i, j); }, members());
}

// `L` has quarters below its diagonal, so the pivots are in no doubt, and the diagonal of `U` divides exactly.
struct Factors {
    Operand stored;

    explicit Factors(const Type &type) : stored(matrix(type, N, N)) {
        fill(stored, [&](int member, int i, int j) { return i == j ? Number(i % 2 ? 4 : -2) : stored(member, i, j) / (i > j ? 8.0 : 1.0); });
    }

    Element product() const {
        return [this](int member, int i, int j) {
            for (int k = 0; k < N; k++) i = i == k ? PIVOTS[k] - 1 : i == PIVOTS[k] - 1 ? k : i;
            Number sum = i <= j ? stored(member, i, j) : 0;
            for (int k = 0; k < i && k <= j; k++) sum += stored(member, i, k) * stored(member, k, j);
            return sum;
        };
    }
};

static void lu(const Type &type) {
    Factors factors(type);
    Operand a = matrix(type, N, N), x = matrix(type, N, NRHS), b = matrix(type, N, NRHS);
    Integers pivots(N), infos(1);
    fill(a, factors.product());
    call(type.letter + "getrf", {N, a, pivots.pivots(), infos.required(), batch()});
    a.expect(factors.stored.elements());
    pivots.expect([](int, int i, int) { return PIVOTS[i]; });
    infos.expect([](int, int, int) { return 0; });

    rocblas_operation op = any_op();
    int info = 1;
    fill(b, times(under(op, factors.product()), x.elements(), N));
    call(type.letter + "getrs", {op, N, NRHS, a, pivots.pivots(), b, on_host(info), batch()});
    b.expect(x.elements(), slack(type));
    CHECK(info == 0);
    if (form != LISTED) return;

    Operand inverse = matrix(type, N, N), identity = matrix(type, N, N), product = matrix(type, N, N);
    Integers more_infos(1);
    Scalars one(type), zero(type);
    one.values[0] = 1, zero.values[0] = 0;
    call(type.letter + "getri", {N, a, pivots.pivots(), inverse, more_infos.required(), batch()});
    more_infos.expect([](int, int, int) { return 0; });
    fill(product, factors.product());
    call(type.letter + "gemm", {HIPBLAS_OP_N, HIPBLAS_OP_N, N, N, N, one, product, inverse, zero, identity, batch()});
    identity.expect([](int, int i, int j) { return i == j; }, slack(type));
    called.erase(Operand::last_name);
}

static void qr(const Type &type) {
    const double given[3][2] = {{3, -4}, {4, 3}, {0, 12}}, factors[3][2] = {{-5, 0}, {0.5, -13}, {0, 2. / 3}};
    Operand a = matrix(type, 3, 2), tau(type, 2, 1, 0, [](int i, int) { return i; });
    int info = 1;
    fill(a, [&](int, int i, int j) { return given[i][j]; });
    call(type.letter + "geqrf", {3, 2, a, tau, on_host(info), batch()});
    a.expect([&](int, int i, int j) { return factors[i][j]; }, slack(type));
    tau.expect([](int, int i, int) { return i ? 18. / 13 : 1.6; }, slack(type));
    CHECK(info == 0);
}

// The solution is in the range of the system's adjoint, so it is the one of least norm too.
static void least_squares(const Type &type, int m, int n, bool is_adjoint) {
    auto op = !is_adjoint ? NONE : type.parts == 2 ? ADJOINT : TRANSPOSE;
    int rows = is_adjoint ? n : m, columns = is_adjoint ? m : n, info = 1;
    Operand a = matrix(type, m, n), y = matrix(type, rows, NRHS), b = matrix(type, std::max(m, n), NRHS);
    Integers infos(1);
    fill(a, [&](int member, int i, int j) { return i == j ? 2 : a(member, i, j) / 8.0; });
    Element system = under(op, a.elements()), x = times(under(ADJOINT, system), y.elements(), rows);
    fill(b, [&](int member, int i, int j) { return i < rows ? times(system, x, columns)(member, i, j) : 77; });
    call(type.letter + "gels", {op, m, n, NRHS, a, b, on_host(info), infos.required(), batch()});
    b.expect([&](int member, int i, int j) { return i < columns ? x(member, i, j) : 0; }, slack(type));
    infos.expect([](int, int, int) { return 0; });
    CHECK(info == 0);
}

static void positions_and_empty_problems() {
    const hipblasOperation_t none = HIPBLAS_OP_N;
    const int invalid = HIPBLAS_STATUS_INVALID_VALUE;
    const double ones[] = {1, 1, 1, 1}, zeros[] = {0, 0, 0, 0};
    Array sides = filled(miopenFloat, 1, 4), infos = filled(miopenInt32, 7, 1), singular = filled(miopenFloat, 1, 4);
    float *a = (float *)singular.data, *b = (float *)sides.data;
    int info = 0, *device_info = (int *)infos.data, *pivots = (int *)allocate(4 * sizeof(int));
#define AT(position, call, status, words) (REFUSED(call, status, words), CHECK(info == -position))
    AT(1, hipblasSgetrs(handle, (hipblasOperation_t)0, 2, 2, a, 2, pivots, b, 2, &info), HIPBLAS_STATUS_INVALID_ENUM, "trans");
    AT(6, hipblasSgetrs(handle, none, 2, 2, a, 2, NULL, b, 2, &info), invalid, "ipiv is null");
    AT(10, hipblasSgetrsStridedBatched(handle, none, 2, 2, a, 2, 4, pivots, 2, b, 1, 4, &info, 1), invalid, "ldb is 1");
    AT(13, hipblasSgetrsStridedBatched(handle, none, 2, 2, a, 2, 4, pivots, 2, b, 2, 4, &info, -1), invalid, "batch_count");
    AT(4, hipblasSgeqrf(handle, 2, 2, a, 1, b, &info), invalid, "lda is 1");
    AT(1, hipblasSgels(handle, HIPBLAS_OP_C, 2, 2, 2, a, 2, b, 2, &info, device_info), invalid, "HIPBLAS_OP_T");
    AT(10, hipblasSgels(handle, none, 2, 2, 2, a, 2, b, 2, &info, NULL), invalid, "deviceInfo is null");
    REFUSED(hipblasSgetrs(handle, none, 2, 2, a, 2, pivots, a, 2, &info), invalid, "overlaps");
    REFUSED(hipblasSgetrfStridedBatched(handle, 2, a, 2, 0, pivots, 2, pivots, 2), invalid, "overlap");
    SAME(singular, ones, 4), SAME(sides, ones, 4);

    const double factors[] = {1, 1, 1, 0}, second[] = {2};
    OK(hipblasSgetrf(handle, 2, a, 2, NULL, device_info));
    SAME(singular, factors, 4), SAME(infos, second, 1);
    // As in LAPACK, 3 + 3i beats 5, though its modulus is less.
    const double mixed[] = {5, 0, 3, 3, 1, 0, 1, 0}, swapped[] = {2, 2};
    OK(hipblasCgetrf(handle, 2, (hipComplex *)upload(miopenFloat, mixed, 8).data, 2, pivots, device_info));
    check_array({miopenInt32, pivots}, swapped, 2, 0, __FILE__, __LINE__);
    OK(hipblasSgetrf(handle, 0, NULL, 0, NULL, device_info));
    SAME(infos, zeros, 1);
    OK(hipblasSgels(handle, none, 0, 2, 2, NULL, 0, b, 2, &info, device_info));
    SAME(sides, zeros, 4);
}

int main() {
    OK(rocblas_create_handle(&handle));
    in_hipblas = true;
    for (Form each : {PLAIN, LISTED, STRIDED}) {
        form = each;
        for (const Type &type : {S, D, C, Z}) {
            lu(type), qr(type);
            for (int shape = 0; shape < 4; shape++) least_squares(type, shape % 2 ? 3 : N, 4, shape / 2);
        }
    }
    CHECK(called.size() == 52);
    positions_and_empty_problems();
    OK(rocblas_destroy_handle(handle));
    return finish();
}
