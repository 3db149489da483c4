// Reads any bytes as a sequence of calls. Each starts from valid arguments and changes a few, and all share one set of
// objects, so that what one call sets, makes, destroys or captures is met by the next.
//
// The caller that this plays is wrong in every way that the library promises to catch, and honest about the rest: its
// host arrays and the members of its lists are as large as it says.
#ifndef EXPORTS_SEQUENCE_H
#define EXPORTS_SEQUENCE_H

#include <cmath>
#include <numeric>

#include "valid.h"

class Sequence {
  public:
    Sequence(const uint8_t *bytes, size_t size) : next(bytes), end(bytes + size) {}

    // The first broken promise, or nothing.
    std::string run() {
        std::string fault;
        for (int step = 0; step < MAX_CALLS && next < end && fault.empty(); step++) {
            auto &family = *pick(families());
            auto &[function, recipes] = *pick(family);
            arena().reset();
            std::vector<Word> arguments = arena().valid_arguments(function, recipes, objects);
            change_some(function, recipes, arguments);
            if (below(4)) fit_output(function, arguments);
            give_valid_address(function, arguments, arena().bytes + Arena::BYTES - Arena::SLOT);
            if (getenv("ANYROC_TEST_VERBOSE")) print(function, recipes, arguments);
            if (!arena().call_checked(function, arguments, fault)) {
                auto [type, object] = track(function, arguments, objects);
                if (object) seen[type].push_back(object);
            }
            if (!fault.empty()) fault = function.name + " " + fault;
        }
        return fault;
    }

  private:
    static constexpr int MAX_CALLS = 24;
    using Family = std::vector<const std::pair<Export, std::vector<Recipe>> *>;
    const uint8_t *next, *end;
    Objects objects{arena().bytes};
    // Live or not.
    std::map<std::string, std::vector<Word>> seen;

    static Arena &arena() {
        static Arena one;
        return one;
    }

    // Picking a family first keeps rocBLAS's many routines from crowding out the calls that hold state.
    static const std::vector<const Family *> &families() {
        static const char *const PATTERNS[] = {
            "miopenSet*Descriptor*|miopenInit*|miopenSet*Conv*|miopenSetPooling*", "miopen*Forward*|miopen*Backward*",
            "miopenInit*|miopenSet?dPool*|miopenSetLRN*",
            "miopenConvolution*ward|miopenConvolution*Data|miopenConvolution*Weights|miopenPooling*ward|miopenLRN*ward",
            "miopen*", "hip[!b]*|anyroc_*", "hipblas*Ex*|hipblas?ge[tql]*", "rocblas_*_ex*", "rocblas_[sc]*", "rocblas_[dz]*", "rocblas_*_batched*",
        };
        static const auto all = [] {
            std::vector<const Family *> all;
            static std::vector<Family> found(std::size(PATTERNS) + 1);
            for (auto &own : all_exports()) {
                bool is_placed = false;
                for (size_t at = 0; at < std::size(PATTERNS); at++)
                    if (matches(own.first.name, PATTERNS[at])) found[at].push_back(&own), is_placed = true;
                if (!is_placed) found.back().push_back(&own);
            }
            for (auto &family : found) all.push_back(&family);
            return all;
        }();
        return all;
    }

    size_t below(size_t count) {
        size_t value = 0;
        for (size_t reach = 1; reach < count; reach <<= 8) value = value << 8 | (next < end ? *next++ : 0);
        return value % count;
    }

    template <class T> T pick(const std::vector<T> &choices) { return choices[below(choices.size())]; }

    // Huge sizes with strides of 0 would be valid, and take hours. So a call has one or the other.
    Word integer(const Parameter &own, bool is_huge) {
        if (!is_huge) return below(4) ? below(6) : Word(below(37)) - 3;
        int shift = (int)below(own.bits + 1);
        Word huge = Word((shift == 64 ? 0 : uint64_t(1) << shift) + below(3) - 1);
        huge = own.bits == 32 ? int32_t(huge) : huge;
        return below(2) || !huge ? Word(1 + below(5)) : huge;
    }

    void change_some(const Export &function, const std::vector<Recipe> &recipes, std::vector<Word> &arguments) {
        bool is_huge = below(4) == 3 && !matches(rule_name(function.name), "hip*Malloc*|hipHost*|*_alloc|hiprtc*|*_rot*g_*");
        for (size_t at = 0; at < recipes.size(); at++) {
            const Parameter &own = function.parameters[at];
            is_huge &= recipes[at].target != Target::Members && !matches(own.path, RECURRENT_COUNTS);
            if (own.kind == Kind::Object || recipes[at].target == Target::Block) seen[own.type].push_back(arguments[at]);
        }
        for (size_t changes = arguments.empty() ? 0 : below(8); changes; changes--) {
            size_t at = below(arguments.size());
            const Parameter &own = function.parameters[at];
            Word &argument = arguments[at];
            if (own.kind == Kind::Enum) argument = below(16) ? pick(*own.values) : Word(below(256)) - 2;
            else if (own.kind == Kind::Real) argument = bits_of(pick<double>({0, 1, -1, 0.75, 1e300, NAN, INFINITY}));
            else if (own.kind == Kind::Integer) argument = integer(own, is_huge && own.name != "batch_count");
            else if (own.kind == Kind::Object || recipes[at].target == Target::Block) argument = object(own);
            else change_pointer(own, recipes[at].target, argument, is_huge);
        }
    }

    // Chance would hardly ever give a window the output that it needs, and so would never get past the checks.
    void fit_output(const Export &function, std::vector<Word> &arguments) {
        Word x = 0, w = 0, convolution = 0, pooling = 0;
        for (size_t at = 0; at < arguments.size(); at++) {
            const std::string &name = function.parameters[at].name;
            if (function.parameters[at].kind != Kind::Object) continue;
            if (name == "xDesc" || name == "dxDesc") x = arguments[at];
            if (name == "wDesc" || name == "dwDesc") w = arguments[at];
            if (name == "convDesc") convolution = arguments[at];
            if (name == "poolDesc") pooling = arguments[at];
        }
        auto input = (miopenTensorDescriptor_t)x;
        int rank, lens[8];
        miopenDataType_t type;
        if (!x || miopenGetTensorDescriptorSize(input, &rank) || miopenGetTensorDescriptor(input, &type, nullptr, nullptr)) return;
        if (pooling ? miopenGetPoolingNdForwardOutputDim((miopenPoolingDescriptor_t)pooling, input, rank, lens)
                    : miopenGetConvolutionNdForwardOutputDim((miopenConvolutionDescriptor_t)convolution, input,
                                                             (miopenTensorDescriptor_t)w, &rank, lens))
            return;
        // No buffer bounds the time that a query takes to plan a huge one.
        if (std::accumulate(lens, lens + rank, 1.0, std::multiplies<>()) > Arena::BYTES) return;
        Word y = objects.tensor(type, {lens, lens + rank});
        for (size_t at = 0; at < arguments.size(); at++)
            if (function.parameters[at].name == "yDesc" || function.parameters[at].name == "dyDesc") arguments[at] = y;
    }

    Word object(const Parameter &own) {
        if (below(8)) return pick(seen[own.type]);
        auto other = std::next(seen.begin(), below(seen.size()));
        return other->second.empty() ? 0 : pick(other->second) + Word(below(2));
    }

    void change_pointer(const Parameter &own, Target target, Word &pointer, bool is_huge) {
        static const Parameter INT = {"", "", "", Kind::Integer, nullptr, 32, true};
        static const Parameter SIZE = {"", "", "", Kind::Integer, nullptr, 64, false};
        if (!pointer || !below(16)) {
            pointer = 0;
        } else if (target == Target::Integers) {
            for (size_t at = 0; at < Arena::ELEMENTS; at++)
                Arena::set_element(own, pointer, at, integer(own.type == "const int *" ? INT : SIZE, is_huge));
        } else if (target == Target::Operand) {
            pointer = below(2) ? Word(arena().bytes + below(8) * Arena::SLOT) : pointer + Word(below(17));
        } else if (target == Target::Result) {
            // A scalar of 0 or 1 takes another way.
            uint64_t bits[2] = {pick<uint64_t>({0, 0x3c00, 0x3f800000, uint64_t(bits_of(1)), ~uint64_t(0)}), 0};
            memcpy((void *)pointer, bits, sizeof bits);
        }
    }

    static void print(const Export &function, const std::vector<Recipe> &recipes, const std::vector<Word> &arguments) {
        printf("%s", function.name.c_str());
        for (size_t at = 0; at < arguments.size(); at++) {
            const Parameter &own = function.parameters[at];
            printf(own.kind == Kind::Integer || own.kind == Kind::Enum ? " %s=%ld" : " %s=%#lx", own.name.c_str(), arguments[at]);
            for (size_t element = 0; recipes[at].target == Target::Integers && arguments[at] && element < 5; element++)
                printf(":%ld", own.type == "const int *" ? ((int *)arguments[at])[element] : ((Word *)arguments[at])[element]);
        }
        printf("\n"), fflush(stdout);
    }
};

#endif
