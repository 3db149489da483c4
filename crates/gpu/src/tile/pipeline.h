// A ring of shared-memory stages between producer and consumer warps, synchronised by Hopper's mbarriers.
#pragma once

#include "tile/wgmma.h"

template <int STAGES>
struct Pipeline {
    Mbarrier full[STAGES], empty[STAGES];

    // Where step number `step` goes, in a ring that uses all its stages or only some.
    struct State {
        u32 phase, stage;
        State() = default;
        INLINE State(u32 step) : phase(step / STAGES), stage(step % STAGES) {}
        INLINE State(u32 step, const Divisor& stages) : phase(step), stage(stages.divmod(phase)) {}
    };

    // Takes the numbers of threads that commit and that release each step. The whole block must call it.
    INLINE void init(u32 producers, u32 consumers) {
        if (threadIdx.x < STAGES) full[threadIdx.x].init(producers), empty[threadIdx.x].init(consumers);
    }

    INLINE void producer_acquire(State at) { empty[at.stage].wait(at.phase - 1); }
    INLINE void producer_commit(State at) { full[at.stage].arrive(); }
    INLINE void producer_copy(State at, void* to, const void* from, u32 bytes) {
        full[at.stage].arrive_after_copy(to, from, bytes);
    }
    INLINE void consumer_wait(State at) { full[at.stage].wait(at.phase); }
    INLINE void consumer_release(State at) { empty[at.stage].arrive(); }
};
