// Every export of every BLAS routine in rocBLAS and hipBLAS, against its definition and with each of its arguments bad. Options, increments
// and the pointer mode are drawn at random. The solvers' own tests cover sizes and scalars.
#include "blas_call.h"

static const int M = 4, N = 5, K = 3;

static rocblas_side any_side() { return (rocblas_side)draw(rocblas_side_left, rocblas_side_right); }
static rocblas_fill any_fill() { return (rocblas_fill)draw(rocblas_fill_upper, rocblas_fill_lower); }

static Element blend(Number alpha, Element a, Number beta, Element b) {
    return [=](int member, int i, int j) { return alpha * a(member, i, j) + beta * b(member, i, j); };
}

static Element real_diagonal_if(bool is_hermitian, Element a) {
    return [=](int member, int i, int j) { return is_hermitian && i == j ? a(member, i, j).real() : a(member, i, j); };
}

static Element mirrored(const Operand &a, bool is_hermitian) {
    Element mirror = under(is_hermitian ? ADJOINT : TRANSPOSE, a.elements());
    return real_diagonal_if(is_hermitian, [=, &a](int member, int i, int j) {
        return a.place(i, j) < 0 ? mirror(member, i, j) : a(member, i, j);
    });
}

// A matrix that is `m` by `n` after `op`.
static Operand before(rocblas_operation op, const Type &type, int m, int n) {
    return matrix(type, op == NONE ? m : n, op == NONE ? n : m);
}

static Operand half(const Type &type, rocblas_fill uplo, int n, Storage storage = FULL) {
    int k = storage == BANDED ? 2 : 99;
    return matrix(type, n, n, uplo == rocblas_fill_upper ? 0 : k, uplo == rocblas_fill_upper ? k : 0, storage);
}

// Its diagonal divides exactly.
struct Triangle {
    rocblas_fill uplo = any_fill();
    rocblas_operation op = any_op();
    rocblas_diagonal diag = (rocblas_diagonal)draw(rocblas_diagonal_non_unit, rocblas_diagonal_unit);
    Operand a;

    Triangle(const Type &type, int n, Storage storage = FULL) : a(half(type, uplo, n, storage)) {
        a.each([&](int member, int i, int j) { a.at(member, i, j) = i == j ? draw(0, 1) ? 2 : -1 : a(member, i, j); },
               members());
    }
    Element elements() const {
        return under(op, [this](int member, int i, int j) {
            return i == j && diag == rocblas_diagonal_unit ? 1 : a(member, i, j);
        });
    }
};

static void set(Operand &operand, const Element &value) {
    operand.each([&](int member, int i, int j) { operand.at(member, i, j) = value(member, i, j); }, members());
}

// An empty stem stands for the `_ex` form, which takes its types as arguments.
static void scal_and_rot(const std::string &letter, const Type &type, const Type &scalar, const Type &execution) {
    bool ex = letter.empty();
    Operand z = vector_of(type, N, 2), x = vector_of(type, N), y = vector_of(type, N);
    Scalars alpha(scalar), c(ex ? scalar : real_of(type)), s(scalar);
    call(letter + "scal",
         {any(N), alpha, only_if(ex, scalar.constant), {z, ex}, any_batch(), only_if(ex, execution.constant)},
         ex ? "_ex" : "");
    z.expect(blend(*alpha, z.elements(), 0, z.elements()));
    call(letter + "rot",
         {any(N), {x, ex}, {y, ex}, c, s, only_if(ex, scalar.constant), any_batch(), only_if(ex, execution.constant)},
         ex ? "_ex" : "");
    x.expect(blend((*c).real(), x.elements(), *s, y.elements()));
    y.expect(blend((*c).real(), y.elements(), -conj(*s), x.elements()));
}

static void axpy(const std::string &letter, const Type &type, const Type &scalar) {
    bool ex = letter.empty();
    Operand x = vector_of(type, N), y = vector_of(type, N);
    Scalars alpha(scalar);
    call(letter + "axpy",
         {any(N), alpha, only_if(ex, scalar.constant), {x, ex}, {y, ex}, any_batch(), only_if(ex, scalar.constant)},
         ex ? "_ex" : "");
    y.expect(blend(*alpha, x.elements(), 1, y.elements()));
}

static void dot(const std::string &stem, const Type &type, const Type &sum, bool ex) {
    Operand x = vector_of(type, N), y = vector_of(type, N);
    Scalars result(sum, members());
    call(stem, {any(N), {x, ex}, {y, ex}, any_batch(), result, only_if(ex, sum.constant), only_if(ex, sum.constant)},
         ex ? "_ex" : "");
    result.expect(times(under(stem.back() == 'c' ? ADJOINT : TRANSPOSE, x.elements()), y.elements(), N));
}

static void measures(const Type &type) {
    Operand x = vector_of(type, N, draw(1, 2));
    Type real = real_of(type);
    std::string letters = type.parts == 2 ? real.letter + type.letter : type.letter;
    auto size = [&](int member, int i) { return fabs(x(member, i).real()) + fabs(x(member, i).imag()); };
    Scalars total(real, members());
    call(letters + "asum", {any(N), x, any_batch(), total});
    total.expect(times([&](int member, int, int l) { return size(member, l); }, [](int, int, int) { return 1; }, N));
    for (bool ex : {false, true}) {
        Scalars length(real, members());
        call(ex ? "nrm2" : letters + "nrm2",
             {any(N), {x, ex}, any_batch(), length, only_if(ex, real.constant), only_if(ex, real.constant)},
             ex ? "_ex" : "");
        Element squares = times(under(ADJOINT, x.elements()), x.elements(), N);
        length.expect([&](int member, int, int) { return sqrt(squares(member, 0, 0)); }, 1e-5);
    }
    for (int sign : {1, -1}) {
        Scalars index(wide ? I64 : I32, members());
        call("i" + type.letter + (sign > 0 ? "amax" : "amin"), {any(N), x, any_batch(), index});
        index.expect([&](int member, int, int) {
            int best = 0;
            for (int i = 1; i < N; i++) best = sign * size(member, i) > sign * size(member, best) ? i : best;
            return best + 1;
        });
    }
}

static void moves(const Type &type) {
    Operand x = vector_of(type, N), y = vector_of(type, N), z = vector_of(type, N);
    call(type.letter + "copy", {any(N), x, z, any_batch()});
    call(type.letter + "swap", {any(N), x, y, any_batch()});
    z.expect(x.elements());
    y.expect(x.elements());
    x.expect(y.elements());
}

static Element constant(std::vector<double> column) {
    return [=](int, int i, int) { return column[(size_t)i]; };
}

// Each member has its own numbers, so they go as operands do.
static Argument each(Scalars &numbers, std::vector<double> column) {
    set(numbers, constant(column));
    return {(Operand &)numbers};
}

static void rotg(const Type &type) {
    Scalars a(type, members()), b(type, members()), c(real_of(type), members()), s(type, members());
    call(type.letter + "rotg", {each(a, {4}), each(b, {3}), each(c, {0}), each(s, {0}), any_batch()});
    a.expect(constant({5}), 1e-5);
    b.expect(constant({type.parts == 2 ? 3 : 0.6}), 1e-5);
    c.expect(constant({0.8}), 1e-5);
    s.expect(constant({0.6}), 1e-5);
}

static void rotm(const Type &type) {
    Scalars d1(type, members()), d2(type, members()), x1(type, members()), y1(type, members()),
        made(type, members(), 5);
    call(type.letter + "rotmg",
         {each(d1, {2}), each(d2, {1}), each(x1, {2}), each(y1, {1}), each(made, {7, 7, 7, 7, 7}), any_batch()});
    d1.expect(constant({2 / 1.125}), 1e-5);
    d2.expect(constant({1 / 1.125}), 1e-5);
    x1.expect(constant({2.25}));
    made.expect(constant({0, 7, -0.5, 0.25, 7}));

    if (form != PLAIN) OK(rocblas_set_pointer_mode(handle, (rocblas_pointer_mode)(on_device = true)));
    Operand x = vector_of(type, N), y = vector_of(type, N);
    Scalars param(type, members(), 5);
    call(type.letter + "rotm", {any(N), x, y, each(param, {-1, 2, 3, 4, 5}), any_batch()});
    x.expect(blend(2, x.elements(), 4, y.elements()));
    y.expect(blend(3, x.elements(), 5, y.elements()));
}

static void gemv(const std::string &stem, const Type &type, const Type &output, const Type &scalar, Storage storage) {
    rocblas_operation op = any_op();
    bool is_band = storage == BANDED;
    Operand a = matrix(type, M, N, is_band ? 1 : 99, is_band ? 2 : 99, storage);
    Operand x = vector_of(type, op == NONE ? N : M), y = vector_of(output, op == NONE ? M : N);
    Scalars alpha(scalar), beta(scalar);
    call(stem, {op, M, N, only_if(is_band, 1), only_if(is_band, 2), alpha, a, x, beta, y, batch()});
    y.expect(blend(*alpha, times(under(op, a.elements()), x.elements(), x.rows), *beta, y.elements()));
}

static void symv(const std::string &stem, const Type &type, Storage storage) {
    rocblas_fill uplo = any_fill();
    Operand a = half(type, uplo, N, storage), x = vector_of(type, N), y = vector_of(type, N);
    Scalars alpha(type), beta(type);
    call(type.letter + stem, {uplo, N, only_if(storage == BANDED, 2), alpha, a, x, beta, y, batch()});
    y.expect(blend(*alpha, times(mirrored(a, stem[0] == 'h'), x.elements(), N), *beta, y.elements()));
}

static void trmv_and_trsv(const std::string &stem, const Type &type, Storage storage) {
    Triangle t(type, N, storage);
    Operand x = vector_of(type, N);
    call(type.letter + stem + "mv", {t.uplo, t.op, t.diag, N, only_if(storage == BANDED, 2), t.a, x, batch()});
    x.expect(times(t.elements(), x.elements(), N));
    call(type.letter + stem + "sv", {t.uplo, t.op, t.diag, N, only_if(storage == BANDED, 2), t.a, x, batch()});
    x.expect(x.elements());
}

static void ger(const std::string &stem, const Type &type) {
    Operand x = vector_of(type, M), y = vector_of(type, N), a = matrix(type, M, N);
    Scalars alpha(type);
    call(type.letter + stem, {M, N, alpha, x, y, a, batch()});
    a.expect(blend(*alpha, times(x.elements(), under(stem == "gerc" ? ADJOINT : TRANSPOSE, y.elements()), 1), 1,
                   a.elements()));
}

// The updates of a triangle. A name tells all: `h` is Hermitian, `p` packed, `2` mirrored, `k` of rank k, and `x` or
// `2` has a second operand.
static void update(const std::string &stem, const Type &type) {
    auto has = [&](char letter) { return stem.find(letter) != std::string::npos; };
    bool is_hermitian = has('h'), is_pair = has('2') || has('x'), is_wide = has('k');
    rocblas_fill uplo = any_fill();
    rocblas_operation mirror = is_hermitian ? ADJOINT : TRANSPOSE, op = is_wide && draw(0, 1) ? mirror : NONE;
    auto input = [&] { return is_wide ? before(op, type, N, K) : vector_of(type, N); };
    Operand a = input(), b = input(), c = half(type, uplo, N, has('p') ? PACKED_STORAGE : FULL);
    Scalars alpha(is_hermitian && !is_pair ? real_of(type) : type), beta(is_hermitian ? real_of(type) : type);
    call(type.letter + stem, {uplo, only_if(is_wide, op), N, only_if(is_wide, K), alpha, a, only_if(is_pair, b),
                              only_if(is_wide, beta), c, batch()});
    Element product =
        times(under(op, a.elements()), under(mirror, under(op, (is_pair ? b : a).elements())), is_wide ? K : 1);
    Element term = blend(*alpha, product, 0, product), sum = blend(1, term, has('2'), under(mirror, term));
    c.expect(real_diagonal_if(is_hermitian, blend(1, sum, is_wide ? *beta : 1, c.elements())));
}

static void gemm(const Type &type, bool is_triangular) {
    rocblas_operation op_a = any_op(), op_b = any_op();
    rocblas_fill uplo = any_fill();
    int m = is_triangular ? N : M;
    Operand a = before(op_a, type, m, K), b = before(op_b, type, K, N),
            c = is_triangular ? half(type, uplo, N) : matrix(type, m, N);
    Scalars alpha(type), beta(type);
    call(type.letter + (is_triangular ? "gemmt" : "gemm"),
         {only_if(is_triangular, uplo), op_a, op_b, only_if(!is_triangular, m), N, K, alpha, a, b, beta, c, batch()});
    c.expect(blend(*alpha, times(under(op_a, a.elements()), under(op_b, b.elements()), K), *beta, c.elements()));
}

static void hipblas_gemm_ex(const Type &input, const Type &output, bool has_flags) {
    rocblas_operation op_a = any_op(), op_b = any_op();
    Operand a = before(op_a, input, M, K), b = before(op_b, input, K, N), c = matrix(output, M, N);
    Scalars alpha(output), beta(output);
    int exact = output.part == miopenDouble ? HIPBLAS_COMPUTE_64F : HIPBLAS_COMPUTE_32F;
    int computes[] = {exact, exact + 1, output.constant, output.part == miopenDouble ? exact : HIPBLAS_COMPUTE_32F_FAST_TF32};
    call("gemm",
         {op_a, op_b, M, N, K, alpha, {a, true}, {b, true}, beta, {c, true}, batch(),
          (hipblasComputeType_t)computes[draw(0, 3)], HIPBLAS_GEMM_DEFAULT, only_if(has_flags, HIPBLAS_GEMM_FLAGS_NONE)},
         has_flags ? "_ex_with_flags" : "_ex");
    c.expect(blend(*alpha, times(under(op_a, a.elements()), under(op_b, b.elements()), K), *beta, c.elements()));
}

static void gemm_ex(const Type &input, const Type &output) {
    if (in_hipblas) return hipblas_gemm_ex(input, output, false), hipblas_gemm_ex(input, output, true);
    rocblas_operation op_a = any_op(), op_b = any_op();
    Operand a = before(op_a, input, M, K), b = before(op_b, input, K, N), c = matrix(output, M, N),
            d = matrix(output, M, N);
    Scalars alpha(output), beta(output);
    std::vector<Argument> shared{
        op_a,      op_b, M,         N,         K,       alpha,           {a, true},
        {b, true}, beta, {c, true}, {d, true}, batch(), output.constant, rocblas_gemm_algo_solution_index,
        any(0)};
    auto with = [&](std::vector<Argument> rest) {
        return rest.insert(rest.begin(), shared.begin(), shared.end()), rest;
    };
    int count = 0;
    if (!wide) call("gemm", with({any(0), any((intptr_t)&count)}), "_ex_get_solutions");
    CHECK(count == !wide);
    call("gemm", with({any(0)}), "_ex");
    d.expect(blend(*alpha, times(under(op_a, a.elements()), under(op_b, b.elements()), K), *beta, c.elements()));
}

static Element from(rocblas_side side, Element square, Element other) {
    return side == rocblas_side_left ? times(square, other, M) : times(other, square, N);
}

static void symm(const std::string &stem, const Type &type) {
    rocblas_side side = any_side();
    rocblas_fill uplo = any_fill();
    Operand a = half(type, uplo, side == rocblas_side_left ? M : N), b = matrix(type, M, N), c = matrix(type, M, N);
    Scalars alpha(type), beta(type);
    call(type.letter + stem, {side, uplo, M, N, alpha, a, b, beta, c, batch()});
    c.expect(blend(*alpha, from(side, mirrored(a, stem[0] == 'h'), b.elements()), *beta, c.elements()));
}

static void trmm_and_trsm(const Type &type, bool ex) {
    rocblas_side side = any_side();
    Triangle t(type, side == rocblas_side_left ? M : N);
    Operand b = matrix(type, M, N), c = matrix(type, M, N);
    Scalars alpha(type);
    call(type.letter + "trmm", {side, t.uplo, t.op, t.diag, M, N, alpha, t.a, b, c, batch()});
    c.expect(blend(*alpha, from(side, t.elements(), b.elements()), 0, c.elements()));
    call(ex ? "trsm" : type.letter + "trsm",
         {side, t.uplo, t.op, t.diag, M, N, alpha, t.a, c, batch(), only_if(ex, any(0)), only_if(ex, any(0)),
          only_if(ex && form == STRIDED, any(0)), only_if(ex, type.constant)},
         ex ? "_ex" : "");
    c.expect(blend(*alpha * *alpha, b.elements(), 0, b.elements()));
}

static void trtri(const Type &type) {
    Triangle t(type, N);
    Operand inverse = matrix(type, N, N);
    t.op = NONE;
    call(type.letter + "trtri", {t.uplo, t.diag, N, t.a, inverse, batch()});
    Element a = t.elements(), x = [&](int member, int i, int j) {
        Number rest = i == j;
        for (int l = 0; l < N; l++) rest -= l != i && t.a.place(i, l) >= 0 ? a(member, i, l) * x(member, l, j) : 0;
        return rest / a(member, i, i);
    };
    inverse.expect(x);
}

static void geam_and_dgmm(const Type &type) {
    rocblas_operation op_a = any_op(), op_b = any_op();
    rocblas_side side = any_side();
    Operand a = before(op_a, type, M, N), b = before(op_b, type, M, N), c = matrix(type, M, N), d = matrix(type, M, N);
    Operand x = vector_of(type, side == rocblas_side_left ? M : N);
    Scalars alpha(type), beta(type);
    call(type.letter + "dgmm", {side, M, N, c, x, d, batch()});
    d.expect(from(side, [&](int member, int i, int j) { return i == j ? x(member, i) : 0; }, c.elements()));
    call(type.letter + "geam", {op_a, op_b, M, N, alpha, a, beta, b, c, batch()});
    c.expect(blend(*alpha, under(op_a, a.elements()), *beta, under(op_b, b.elements())));
}

static void geam_ex(const Type &type, rocblas_geam_ex_operation kind) {
    Operand a = matrix(type, M, K), b = matrix(type, N, K), c = matrix(type, M, N), d = matrix(type, M, N);
    Scalars alpha(type), beta(type);
    call("geam",
         {NONE, TRANSPOSE, M, N, K, alpha, {a, true}, {b, true}, beta, {c, true}, {d, true}, type.constant, kind},
         "_ex");
    d.expect([&](int, int i, int j) {
        double result = (*beta * c(0, i, j)).real();
        for (int l = 0; l < K; l++) {
            double p = (*alpha * a(0, i, l)).real(), q = (*alpha * b(0, j, l)).real();
            result = kind == rocblas_geam_ex_operation_min_plus ? fmin(result, p + q) : result + fmin(p, q);
        }
        return result;
    });
}

static void syrk_ex(const Type &input, const Type &output, const Type &sum) {
    rocblas_fill uplo = any_fill();
    Operand a = matrix(input, N, K), c = half(output, uplo, N);
    Scalars alpha(sum), beta(sum);
    call("syrk", {uplo, NONE, N, K, alpha, {a, true}, beta, {c, true}, sum.constant}, "_ex");
    c.expect(blend(*alpha, times(a.elements(), under(TRANSPOSE, a.elements()), K), *beta, c.elements()));
}

static void routines_of(const Type &type) {
    const std::string &letter = type.letter;
    bool is_complex = type.parts == 2;
    scal_and_rot(letter, type, type, type);
    if (is_complex) scal_and_rot(letter + real_of(type).letter, type, real_of(type), type);
    scal_and_rot("", type, type, type);
    axpy(letter, type, type);
    axpy("", type, type);
    dot(letter + (is_complex ? "dotu" : "dot"), type, type, false);
    if (is_complex) dot(letter + "dotc", type, type, false);
    for (const char *stem : {"dot", "dotc"}) dot(stem, type, type, true);
    measures(type);
    moves(type);
    rotg(type);

    gemv(letter + "gemv", type, type, type, FULL);
    gemv(letter + "gbmv", type, type, type, BANDED);
    symv("symv", type, FULL);
    if (is_complex) symv("hemv", type, FULL);
    symv(is_complex ? "hbmv" : "sbmv", type, BANDED);
    symv(is_complex ? "hpmv" : "spmv", type, PACKED_STORAGE);
    trmv_and_trsv("tr", type, FULL);
    trmv_and_trsv("tb", type, BANDED);
    trmv_and_trsv("tp", type, PACKED_STORAGE);
    ger(is_complex ? "geru" : "ger", type);
    if (is_complex) ger("gerc", type);
    for (const char *stem : {"syr", "spr", "syr2", is_complex ? "hpr2" : "spr2", "syrk", "syr2k", "syrkx"})
        update(stem, type);
    for (const char *stem : {"her", "hpr", "her2", "herk", "her2k", "herkx"})
        if (is_complex) update(stem, type);

    gemm(type, false);
    if (!in_hipblas) gemm(type, true);
    gemm_ex(type, type);
    symm("symm", type);
    if (is_complex) symm("hemm", type);
    trmm_and_trsm(type, false);
    if (!wide) trmm_and_trsm(type, true);
    if (!wide) trtri(type);
    geam_and_dgmm(type);
    if (!is_complex) rotm(type);
}

static void routines_of_half_types() {
    scal_and_rot("", BF, BF, S);
    axpy("h", H, H);
    axpy("", BF, S);
    dot("hdot", H, H, false);
    dot("bfdot", BF, BF, false);
    dot("dot", S, D, true);
    gemm(H, false);
    gemm_ex(BF, S);
    if (in_hipblas) return;
    if (form != PLAIN) {
        gemv("hshgemv", H, H, S, FULL);
        gemv("hssgemv", H, S, S, FULL);
        gemv("tstgemv", BF, BF, S, FULL);
        gemv("tssgemv", BF, S, S, FULL);
    } else if (!wide) {
        geam_ex(H, rocblas_geam_ex_operation_min_plus);
        geam_ex(D, rocblas_geam_ex_operation_plus_min);
        syrk_ex(H, H, S);
        syrk_ex(S, S, D);
    }
}

int main() {
    OK(rocblas_create_handle(&handle));
    for (int turn = 0; turn < 12; turn++) {
        form = (Form)(turn % 6 / 2), wide = turn % 2, in_hipblas = turn >= 6;
        int mode = turn;
        for (const Type &type : {S, D, C, Z, H}) {
            OK(rocblas_set_pointer_mode(handle, (rocblas_pointer_mode)(on_device = ++mode % 2)));
            type.letter == "h" ? routines_of_half_types() : routines_of(type);
        }
    }
    // All of rocBLAS's 1,213 functions and hipBLAS's 1,191, less those for handles, memory, copies and LAPACK.
    printf("called %zu exports\n", called.size());
    CHECK(called.size() == 1158 + 1119);
    OK(rocblas_destroy_handle(handle));
    return finish();
}
