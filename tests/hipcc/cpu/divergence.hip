// Random nests of branches, loops, shuffles and votes, against a host model that runs a wave with a mask of lanes.
// They check which values the compiler takes for uniform, and where it lets threads reconverge.

#include <array>
#include <utility>

#include "../check.h"

#ifndef FIRST_SEED
#define FIRST_SEED 0
#endif
#ifndef PROGRAMS
#define PROGRAMS 12
#endif

constexpr unsigned TABLE = 1024, WAVE = 32, DEPTH = 4;

enum Kind {
    MIX,
    LOAD_COMMON,
    LOAD_OWN,
    VOTE,
    SHUFFLE,
    SEQUENCE,
    IF_OWN,
    IF_COMMON,
    IF_ROW,
    LOOP_COMMON,
    LOOP_OWN,
    LOOP_STRIDED
};

constexpr unsigned child(unsigned seed, unsigned number) {
    unsigned mixed = (seed + number) * 0x9e3779b1u;
    return (mixed ^ mixed >> 15) * 0x85ebca6bu >> 3;
}

constexpr Kind kind_of(unsigned seed, unsigned depth, bool uses_waves) {
    unsigned draw = child(seed, 9) >> 4;
    return depth == 0 ? Kind(draw % (uses_waves ? 5 : 3)) : Kind(SEQUENCE + draw % 7);
}

// `common` starts the same in all threads of a block.
struct Thread {
    unsigned own, common, x, y;
};

__host__ __device__ inline void compute(Kind kind, Thread& thread, const unsigned* table) {
    if (kind == MIX) thread.own = thread.own * 1664525 + (thread.own >> 13) + thread.common;
    if (kind == LOAD_COMMON) thread.common = thread.common * 3 + table[thread.common % 64];
    if (kind == LOAD_OWN) thread.own += table[thread.x + thread.common % 512];
}

__host__ __device__ inline bool holds(Kind kind, unsigned seed, const Thread& thread) {
    if (kind == IF_ROW) return seed & 1 ? thread.y % 2 : thread.x < seed % 50;
    return ((kind == IF_COMMON ? thread.common : thread.own) >> seed % 8 & 3) != 0;
}

__host__ __device__ inline unsigned first_of(Kind kind, const Thread& thread) {
    return kind == LOOP_STRIDED ? thread.x : 0;
}
__host__ __device__ inline unsigned step_of(Kind kind) { return kind == LOOP_STRIDED ? 24 : 1; }
__host__ __device__ inline unsigned end_of(Kind kind, const Thread& thread) {
    return kind == LOOP_STRIDED ? 70 + thread.common % 4 : (kind == LOOP_OWN ? thread.own >> 9 : thread.common) % 5;
}

template <unsigned SEED, unsigned LEVEL, bool WAVES>
__device__ __forceinline__ void run(Thread& thread, const unsigned* table) {
    constexpr Kind KIND = kind_of(SEED, LEVEL, WAVES);
    if constexpr (KIND == VOTE) {
        thread.own ^= __ballot(thread.own >> 7 & 1);
    } else if constexpr (KIND == SHUFFLE) {
        thread.own += __shfl_xor(thread.own, SEED % WAVE);
    } else if constexpr (KIND < SEQUENCE) {
        compute(KIND, thread, table);
    } else if constexpr (KIND == SEQUENCE) {
        run<child(SEED, 1), LEVEL - 1, WAVES>(thread, table);
        run<child(SEED, 2), LEVEL - 1, WAVES>(thread, table);
    } else if constexpr (KIND <= IF_ROW) {
        if (holds(KIND, SEED, thread)) {
            run<child(SEED, 1), LEVEL - 1, WAVES>(thread, table);
        } else {
            run<child(SEED, 2), LEVEL - 1, WAVES>(thread, table);
        }
        run<child(SEED, 3), 0, WAVES>(thread, table);
    } else {
        unsigned at = first_of(KIND, thread);
#pragma nounroll
        for (unsigned end = end_of(KIND, thread); at < end; at += step_of(KIND)) {
            thread.own += table[at];
            run<child(SEED, 1), LEVEL - 1, WAVES>(thread, table);
            if (SEED % 3 == 0 && !holds(IF_OWN, SEED, thread)) break;
            run<child(SEED, 2), 0, WAVES>(thread, table);
        }
        thread.own += at;
    }
}

struct Model {
    std::array<Thread, WAVE> lanes;
    const unsigned* table;
    bool uses_waves;

    template <class Test>
    unsigned where(unsigned mask, Test test) {
        unsigned chosen = 0;
        for (unsigned lane = 0; lane < WAVE; lane++)
            chosen |= unsigned(mask >> lane & 1 && test(lanes[lane], lane)) << lane;
        return chosen;
    }

    void run(unsigned seed, unsigned level, unsigned mask) {
        Kind kind = kind_of(seed, level, uses_waves);
        auto each = [&](unsigned mask, auto action) {
            where(mask, [&](Thread& thread, unsigned lane) { return action(thread, lane), true; });
        };
        if (kind == VOTE) {
            unsigned votes = where(mask, [](Thread& thread, unsigned) { return thread.own >> 7 & 1; });
            each(mask, [&](Thread& thread, unsigned) { thread.own ^= votes; });
        } else if (kind == SHUFFLE) {
            auto before = lanes;
            each(mask, [&](Thread& thread, unsigned lane) {
                unsigned source = lane ^ seed % WAVE;
                thread.own += mask >> source & 1 ? before[source].own : 0;
            });
        } else if (kind < SEQUENCE) {
            each(mask, [&](Thread& thread, unsigned) { compute(kind, thread, table); });
        } else if (kind == SEQUENCE) {
            run(child(seed, 1), level - 1, mask);
            run(child(seed, 2), level - 1, mask);
        } else if (kind <= IF_ROW) {
            unsigned taken = where(mask, [&](Thread& thread, unsigned) { return holds(kind, seed, thread); });
            run(child(seed, 1), level - 1, taken);
            run(child(seed, 2), level - 1, mask & ~taken);
            run(child(seed, 3), 0, mask);
        } else {
            std::array<unsigned, WAVE> at, end;
            each(mask, [&](Thread& thread, unsigned lane) {
                at[lane] = first_of(kind, thread), end[lane] = end_of(kind, thread);
            });
            for (unsigned inside = mask;
                 (inside = where(inside, [&](Thread&, unsigned lane) { return at[lane] < end[lane]; }));) {
                each(inside, [&](Thread& thread, unsigned lane) { thread.own += table[at[lane]]; });
                run(child(seed, 1), level - 1, inside);
                inside = where(inside,
                               [&](Thread& thread, unsigned) { return seed % 3 != 0 || holds(IF_OWN, seed, thread); });
                run(child(seed, 2), 0, inside);
                each(inside, [&](Thread&, unsigned lane) { at[lane] += step_of(kind); });
            }
            each(mask, [&](Thread& thread, unsigned lane) { thread.own += at[lane]; });
        }
    }
};

template <unsigned SEED>
__global__ void program(unsigned* results, const unsigned* table) {
    unsigned number = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    Thread thread{table[number], table[blockIdx.x] >> 4, threadIdx.x, threadIdx.y};
    run<SEED, DEPTH, SEED % 2>(thread, table);
    results[number] = thread.own * 31 + thread.common;
}

template <unsigned SEED>
void check_program(const std::vector<unsigned>& table, const unsigned* device_table) {
    constexpr unsigned BLOCKS = 5;
    for (dim3 size : {dim3(96), dim3(45), dim3(12, 7), dim3(1, 40), dim3(64, 3)}) {
        unsigned threads = size.x * size.y, wrong = 0;
        Array<unsigned> device_results(BLOCKS * threads);
        program<SEED><<<BLOCKS, size>>>(device_results.data, device_table);
        auto results = device_results.read();
        for (unsigned block = 0; block < BLOCKS; block++) {
            for (unsigned first = 0; first < threads; first += WAVE) {
                Model model{{}, table.data(), SEED % 2};
                unsigned mask = model.where(~0u, [&](Thread& thread, unsigned lane) {
                    unsigned rank = first + lane;
                    thread = {table[block * threads + rank], table[block] >> 4, rank % size.x, rank / size.x};
                    return rank < threads;
                });
                model.run(SEED, DEPTH, mask);
                wrong |= model.where(mask, [&](Thread& thread, unsigned lane) {
                    return results[block * threads + first + lane] != thread.own * 31 + thread.common;
                });
            }
        }
        if (!CHECK(wrong == 0)) std::fprintf(stderr, "  seed %u, blocks of %u x %u\n", SEED, size.x, size.y);
    }
}

template <unsigned... NUMBER>
void check_programs(std::integer_sequence<unsigned, NUMBER...>) {
    std::vector<unsigned> table(TABLE);
    for (unsigned at = 0; at < TABLE; at++) table[at] = child(at, 0);
    Array<unsigned> device_table(table);
    (check_program<FIRST_SEED + NUMBER>(table, device_table.data), ...);
}

int main() {
    check_programs(std::make_integer_sequence<unsigned, PROGRAMS>());
    return failures != 0;
}
