// Calls a BLAS routine by name in either dialect and any form, and holds its operands against full matrices on the host.
//
// Every argument of every routine is an integer or a pointer, and those travel alike, so one call serves them all.
#ifndef BLAS_CALL_H
#define BLAS_CALL_H

#include "check.h"

#include <complex>
#include <dlfcn.h>
#include <functional>
#include <hipblas/hipblas.h>
#include <random>
#include <set>
#include <string>
#include <vector>

using Number = std::complex<double>;
using Element = std::function<Number(int member, int row, int column)>;

struct Type {
    std::string letter;
    miopenDataType_t part;
    int parts;
    rocblas_datatype constant;
    hipDataType hip_constant;
};

static const Type S{"s", miopenFloat, 1, rocblas_datatype_f32_r, HIP_R_32F};
static const Type D{"d", miopenDouble, 1, rocblas_datatype_f64_r, HIP_R_64F};
static const Type C{"c", miopenFloat, 2, rocblas_datatype_f32_c, HIP_C_32F};
static const Type Z{"z", miopenDouble, 2, rocblas_datatype_f64_c, HIP_C_64F};
static const Type H{"h", miopenHalf, 1, rocblas_datatype_f16_r, HIP_R_16F};
static const Type BF{"bf", miopenBFloat16, 1, rocblas_datatype_bf16_r, HIP_R_16BF};
static const Type I32{"", miopenInt32, 1, rocblas_datatype_i32_r, HIP_R_32I};
static const Type I64{"", miopenInt64, 1, rocblas_datatype_invalid, HIP_R_64I};

static inline Type real_of(const Type &type) { return type.parts == 1 ? type : type.letter == "c" ? S : D; }

enum Form { PLAIN, LISTED, STRIDED };
enum Storage { FULL, BANDED, PACKED_STORAGE };

static rocblas_handle handle;
static Form form;
static bool wide, on_device, in_hipblas;
static std::set<std::string> called;

static inline int members() { return form == PLAIN ? 1 : 2; }

static inline int draw(int least, int most) {
    static std::mt19937 generator;
    return least + (int)(generator() % (unsigned)(most - least + 1));
}

static const rocblas_operation NONE = rocblas_operation_none, TRANSPOSE = rocblas_operation_transpose;
static const rocblas_operation ADJOINT = rocblas_operation_conjugate_transpose;

static inline rocblas_operation any_op() { return (rocblas_operation)draw(NONE, ADJOINT); }

static inline Element under(rocblas_operation op, Element a) {
    return [=](int member, int i, int j) {
        return op == NONE ? a(member, i, j) : op == ADJOINT ? conj(a(member, j, i)) : a(member, j, i);
    };
}

static inline Element times(Element a, Element b, int k) {
    return [=](int member, int i, int j) {
        Number sum;
        for (int l = 0; l < k; l++) sum += a(member, i, l) * b(member, l, j);
        return sum;
    };
}

// A batch of small whole numbers, on which the arithmetic is exact.
struct Operand {
    Type type;
    int rows, columns, step = 0, span = 0;
    // Where an element lies in its member, or -1 if it is not stored.
    std::function<int(int, int)> place;
    std::vector<Number> values;
    bool is_on_host = false;
    char *data = nullptr;
    void *list = nullptr;

    Operand(const Type &type, int rows, int columns, int step, std::function<int(int, int)> place,
            int count = members())
        : type(type), rows(rows), columns(columns), step(step), place(place) {
        each([&](int, int i, int j) { span = std::max(span, place(i, j) + 1); }, 1);
        for (int at = 0; at < count * span; at++) values.emplace_back(draw(-2, 2), type.parts == 2 ? draw(-2, 2) : 0);
    }
    Operand(const Operand &) = delete;
    ~Operand() {
        for (void *block : {(void *)data, list}) is_on_host ? free(block) : (void)hipFree(block);
    }

    void each(const std::function<void(int, int, int)> &visit, int count) const {
        for (int member = 0; member < count; member++)
            for (int i = 0; i < rows; i++)
                for (int j = 0; j < columns; j++)
                    if (place(i, j) >= 0) visit(member, i, j);
    }
    Number operator()(int member, int i, int j = 0) const {
        return place(i, j) < 0 ? 0 : values[(size_t)(member * span + place(i, j))];
    }
    Number &at(int member, int i, int j = 0) { return values[(size_t)(member * span + place(i, j))]; }
    Element elements() const {
        return [this](int member, int i, int j) { return (*this)(member, i, j); };
    }
    size_t bytes(size_t elements) const { return elements * (size_t)type.parts * element_size(type.part); }

    void *hold(const void *host, size_t size) const {
        void *block = is_on_host ? malloc(size) : nullptr;
        if (!is_on_host) OK(hipMalloc(&block, size));
        OK(hipMemcpy(block, host, size, hipMemcpyDefault));
        return block;
    }
    void *pointer(bool as_list) {
        if (!data) {
            std::vector<char> host(bytes(values.size()));
            for (size_t at = 0; at < values.size() * (size_t)type.parts; at++)
                store(type.part, host.data(), at,
                      type.parts == 2 && at % 2 ? values[at / 2].imag() : values[at / (size_t)type.parts].real());
            data = (char *)hold(host.data(), host.size());
            char *starts[] = {data, data + bytes((size_t)span)};
            list = hold(starts, sizeof starts);
        }
        return as_list ? list : data;
    }

    // Each stored element is what `result` gives, and the gaps are as they were.
    void expect(const Element &result, double slack = 0) const {
        std::vector<Number> wanted = values;
        each([&](int member, int i, int j) { wanted[(size_t)(member * span + place(i, j))] = result(member, i, j); },
             (int)values.size() / span);
        std::vector<char> host(bytes(values.size())), rounded(8);
        OK(hipMemcpy(host.data(), data, host.size(), hipMemcpyDefault));
        bool is_right = true;
        for (size_t at = 0; at < wanted.size() * (size_t)type.parts; at++) {
            Number value = wanted[at / (size_t)type.parts];
            store(type.part, rounded.data(), 0, at % (size_t)type.parts ? value.imag() : value.real());
            is_right &= fabs(load(type.part, host.data(), at) - load(type.part, rounded.data(), 0)) <= slack;
        }
        report(is_right, __FILE__, __LINE__, last_name.c_str(), "gave a wrong result");
    }
    static inline std::string last_name;
};

static inline Operand vector_of(const Type &type, int n, int step = draw(0, 2) ? draw(1, 2) : -2) {
    return {type, n, 1, step, [=](int i, int) { return step > 0 ? i * step : (n - 1 - i) * -step; }};
}

// With `below` and `above` diagonals stored.
static inline Operand matrix(const Type &type, int m, int n, int below = 99, int above = 99, Storage storage = FULL) {
    int leading = draw(0, 1) + (storage == BANDED ? below + above + 1 : m);
    return {type, m, n, storage == PACKED_STORAGE ? 0 : leading, [=](int i, int j) {
                if (i - j > below || j - i > above) return -1;
                if (storage == PACKED_STORAGE) return below == 0 ? i + j * (j + 1) / 2 : i + j * (2 * n - j - 1) / 2;
                return storage == BANDED ? above + i - j + j * leading : i + j * leading;
            }};
}

// Numbers that are where the pointer mode says: `len` for each member, or one for the whole batch.
struct Scalars : Operand {
    explicit Scalars(const Type &type, int count = 1, int len = 1)
        : Operand(type, len, 1, 0, [](int i, int) { return i; }, count) {
        is_on_host = !on_device;
        for (Number &value : values) value = Number(draw(2, 3), value.imag());
    }
    Number operator*() const { return values[0]; }
};

// hipBLAS also takes the numbers that ROCm 6 has for the types, which are rocBLAS's.
static inline intptr_t type_number(rocblas_datatype constant) {
    for (const Type *type : {&S, &D, &C, &Z, &H, &BF})
        if (type->constant == constant && in_hipblas && draw(0, 2)) return type->hip_constant;
    return constant;
}

// The words of one or more C arguments, and rocBLAS's status for a bad first word.
struct Argument {
    std::vector<intptr_t> words;
    intptr_t bad = 0;
    rocblas_status refusal = rocblas_status_success;

    Argument(std::vector<intptr_t> words, intptr_t bad, rocblas_status refusal)
        : words(words), bad(bad), refusal(refusal) {}
    Argument(int size) : words{size}, bad(-1), refusal(rocblas_status_invalid_size) {}
    Argument(rocblas_datatype type) : words{type_number(type)}, bad(HIP_R_4I), refusal(rocblas_status_not_implemented) {}
    template <class Enum, class = std::enable_if_t<std::is_enum_v<Enum>>>
    Argument(Enum value) : words{value}, bad(77), refusal(rocblas_status_invalid_value) {}
    Argument(Scalars &scalars) : words{(intptr_t)scalars.pointer(false)}, refusal(rocblas_status_invalid_pointer) {}
    Argument(Operand &operand, bool with_type = false)
        : words{(intptr_t)operand.pointer(form == LISTED)}, refusal(rocblas_status_invalid_pointer) {
        if (with_type) words.push_back(type_number(operand.type.constant));
        if (operand.step) words.push_back(operand.step);
        if (form == STRIDED) words.push_back(operand.span);
    }
};

// An argument that has no bad value.
static inline Argument any(intptr_t word) { return {{word}, 0, rocblas_status_success}; }
static inline Argument only_if(bool is_present, Argument argument) {
    return is_present ? argument : Argument({}, 0, rocblas_status_success);
}
static inline Argument batch() { return only_if(form != PLAIN, members()); }
// Level 1 takes any count.
static inline Argument any_batch() { return only_if(form != PLAIN, any(members())); }

static inline int hipblas_status(rocblas_status status) {
    switch (status) {
    case rocblas_status_invalid_handle: return HIPBLAS_STATUS_NOT_INITIALIZED;
    case rocblas_status_not_implemented: return HIPBLAS_STATUS_NOT_SUPPORTED;
    case rocblas_status_invalid_value: return HIPBLAS_STATUS_INVALID_ENUM;
    default: return HIPBLAS_STATUS_INVALID_VALUE;
    }
}

static inline std::string in_dialect(const std::string &words) {
    std::string name = in_hipblas ? "hipblas_" + words : "rocblas_" + words;
    for (size_t at; in_hipblas && (at = name.find('_')) != name.npos;) name.replace(at, 2, 1, (char)toupper(name[at + 1]));
    return name;
}

// Makes the call with each argument bad in turn, which must write nothing, and then as it is.
static inline void call(const std::string &stem, std::vector<Argument> arguments, const std::string &ending = "") {
    const char *forms[] = {"", "_batched", "_strided_batched"};
    std::string name = Operand::last_name = in_dialect(stem + forms[form] + ending) + (wide ? "_64" : "");
    void *symbol = dlsym(RTLD_DEFAULT, ("anyroc_" + name).c_str());
    report(symbol, __FILE__, __LINE__, name.c_str(), "is not exported");
    if (!symbol) return;
    called.insert(name);
    arguments.insert(arguments.begin(), Argument({(intptr_t)handle}, 0, rocblas_status_invalid_handle));
    for (size_t spoilt = 0; spoilt <= arguments.size(); spoilt++) {
        bool is_good = spoilt == arguments.size();
        if (!is_good && arguments[spoilt].refusal == rocblas_status_success) continue;
        std::vector<intptr_t> w;
        for (size_t at = 0; at < arguments.size(); at++) {
            w.insert(w.end(), arguments[at].words.begin(), arguments[at].words.end());
            if (at == spoilt) w[w.size() - arguments[at].words.size()] = arguments[at].bad;
        }
        w.resize(30);
#define TEN(at) w[at], w[at + 1], w[at + 2], w[at + 3], w[at + 4], w[at + 5], w[at + 6], w[at + 7], w[at + 8], w[at + 9]
        int status = reinterpret_cast<int (*)(...)>(symbol)(TEN(0), TEN(10), TEN(20));
        std::string subject = is_good ? name : name + " with argument " + std::to_string(spoilt) + " bad";
        int wanted = is_good ? 0 : in_hipblas ? hipblas_status(arguments[spoilt].refusal) : arguments[spoilt].refusal;
        check_status(status, wanted, is_good ? "" : name.c_str(), __FILE__, __LINE__, subject.c_str());
    }
}

#endif
