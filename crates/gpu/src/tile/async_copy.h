// Copies from global to shared memory that, on NVIDIA, pass no register and are not waited for.
#pragma once

#ifdef __CUDA_ARCH__
// Fills 4, 8 or 16 bytes from `from`, or with zeros.
template <int BYTES>
INLINE void start_copy(void* to, const void* from, bool exists) {
#define COPY(cache)                                                                                              \
    asm volatile("cp.async" cache ".shared.global [%0], [%1], %2, %3;" ::"r"((u32)__cvta_generic_to_shared(to)), \
                 "l"(__cvta_generic_to_global(from)), "n"(BYTES), "r"(exists ? BYTES : 0)                        \
                 : "memory")
    if constexpr (BYTES == 16) COPY(".cg");
    else COPY(".ca");
#undef COPY
}

// Ends a batch of this thread's copies.
INLINE void close_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int BATCHES>
INLINE void finish_copies_but() {
    asm volatile("cp.async.wait_group %0;" ::"n"(BATCHES) : "memory");
}
INLINE void finish_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
template <int BYTES>
INLINE void start_copy(void* to, const void* from, bool exists) {
    *(Vector<u32, BYTES / 4>*)to = load_or_zero<BYTES / 4>((const u32*)from, exists);
}
INLINE void close_copies() {}
template <int BATCHES>
INLINE void finish_copies_but() {}
INLINE void finish_copies() {}
#endif
