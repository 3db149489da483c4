// A block's threads as coroutines that take turns at each barrier. x86-64 only.

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <thread>
#include <vector>

#include "device.h"
#include "emulator.h"

// Saves this stack's top in `*from` and goes on with the stack at `to`. swapcontext would make a system call.
extern "C" void switch_stack(void** from, void* to);
asm(R"(.text
switch_stack:
    push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
    ret)");

namespace emulator {
namespace {

constexpr unsigned MAX_THREADS = 1024, SAVED_REGISTERS = 6;
constexpr size_t STACK_BYTES = (64 << 10) + 64, SHARED_BYTES = 256 << 10;
constexpr unsigned MAX_IDLE_ROUNDS = 1 << 20;

struct Barrier {
    unsigned arrived, round;
};

struct Block {
    alignas(1024) unsigned char shared[SHARED_BYTES];
    alignas(16) unsigned char stacks[MAX_THREADS][STACK_BYTES];
    // Two turns, since one lane may give again before another has read.
    unsigned char given[2][MAX_THREADS][LANE_BYTES];
    void* tops[MAX_THREADS];
    void* scheduler;
    void (*kernel)(const void*);
    const void* params;
    unsigned index, grid, thread, running, wave, idle_rounds;
    Barrier whole, named[16], waves[MAX_THREADS / 32];
};

__attribute__((tls_model("initial-exec"))) thread_local Block* block;

// A thread-local's destructor would run before the exit handlers, which may still launch kernels.
Block* block_for_this_thread() {
    static pthread_key_t key;
    [[maybe_unused]] static int created = pthread_key_create(&key, [](void*) { delete block, block = nullptr; });
    Block* made = new Block;
    return pthread_setspecific(key, made), made;
}

void run_thread() {
    block->kernel(block->params);
    block->running--;
    block->idle_rounds = 0;
    block->tops[block->thread] = nullptr;
    void* finished;
    switch_stack(&finished, block->scheduler);
}

void wait_at(Barrier& barrier, const unsigned& expected) {
    unsigned round = barrier.round;
    barrier.arrived++;
    while (barrier.round == round && barrier.arrived < expected) yield();
    if (barrier.round == round) barrier = {0, round + 1};
    block->idle_rounds = 0;
}

void run_block(unsigned threads) {
    for (unsigned thread = 0; thread < threads; thread++) {
        // The return address lies where a call would have left the stack aligned.
        void** top = (void**)(block->stacks[thread] + STACK_BYTES) - 2;
        *top = (void*)run_thread;
        block->tops[thread] = top - SAVED_REGISTERS;
    }
    // Half of the blocks run backwards, so that a missing barrier shows whichever way it leans.
    bool backwards = block->index % 2;
    for (block->running = threads; block->running;) {
        for (unsigned turn = 0; turn < threads; turn++) {
            block->thread = backwards ? threads - 1 - turn : turn;
            if (void* top = block->tops[block->thread]) switch_stack(&block->scheduler, top);
        }
        if (++block->idle_rounds > MAX_IDLE_ROUNDS) {
            fprintf(stderr, "emulator: block %u waits for threads that never come\n", block->index);
            abort();
        }
    }
}

}  // namespace

Index thread_index() { return {block->thread}; }
Index block_index() { return {block->index}; }
Index grid_size() { return {block->grid}; }
unsigned char* dynamic_shared() { return block->shared; }

void yield() { switch_stack(&block->tops[block->thread], block->scheduler); }
void yield_block() { sched_yield(); }
void block_barrier() { wait_at(block->whole, block->running); }
void named_barrier(int name, int threads) { wait_at(block->named[name], threads); }

void arrive_at_named_barrier(int name, int threads) {
    Barrier& barrier = block->named[name];
    if (++barrier.arrived == (unsigned)threads) barrier = {0, barrier.round + 1};
}

const unsigned char* gather_wave(const void* mine, size_t bytes) {
    Barrier& barrier = block->waves[block->thread / block->wave];
    auto given = block->given[barrier.round % 2];
    memcpy(given[block->thread], mine, bytes);
    wait_at(barrier, block->wave);
    return given[block->thread / block->wave * block->wave];
}

static void run_blocks(void (*kernel)(const void*), const void* params, unsigned first, unsigned end, unsigned blocks, unsigned threads, size_t shared_bytes) {
    if (!block) block = block_for_this_thread();
    block->kernel = kernel;
    block->params = params;
    block->grid = blocks;
    block->wave = setting("EMULATOR_WAVE", 32);
    block->idle_rounds = 0;
    block->whole = {};
    memset(block->named, 0, sizeof block->named);
    memset(block->waves, 0, sizeof block->waves);
    for (block->index = first; block->index < end; block->index++) {
        // NaN in every float type, so that a read before a write shows.
        memset(block->shared, 0xff, shared_bytes);
        run_block(threads);
    }
}

void run_grid(void (*kernel)(const void*), const void* params, unsigned blocks, unsigned threads, size_t shared_bytes, bool is_cooperative) {
    std::vector<std::thread> others;
    for (unsigned index = 1; is_cooperative && index < blocks; index++) others.emplace_back(run_blocks, kernel, params, index, index + 1, blocks, threads, shared_bytes);
    run_blocks(kernel, params, 0, is_cooperative ? 1 : blocks, blocks, threads, shared_bytes);
    for (auto& other : others) other.join();
}

}  // namespace emulator
