// A kernel's bad address is a status, and the host's is still the host's.

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "../check.h"

__global__ void store(int* where, unsigned block) {
    if (blockIdx.x == block) where[threadIdx.x] = 1;
}

__global__ void fill(char* where, size_t bytes) { __builtin_memset(where, 1, bytes); }

// With a barrier in it, its threads are fibers.
__device__ int descend(int depth, int* last) {
    volatile int kept[100] = {depth};
    if (depth == 3) __syncthreads();
    return depth == 0 ? *last : descend(depth - 1, last) + kept[0];
}

__global__ void recurse(int depth, int* last, int* sum) { *sum = descend(depth, last); }

static void fails() {
    CHECK(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipErrorIllegalAddress);
    CHECK(hipGetLastError() == hipErrorIllegalAddress);
    EACH_THREAD(64, t + 1, t + 1);
}

static sigjmp_buf after_fault;
static void* host_fault;

static void on_host_fault(int, siginfo_t* info, void*) {
    host_fault = info->si_addr;
    siglongjmp(after_fault, 1);
}

int main() {
    int* forbidden = static_cast<int*>(mmap(nullptr, 1 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    int status;
    if (fork() == 0) {
        store<<<1, 1>>>(forbidden, 0);
        fails();
        if (!failures) *static_cast<volatile int*>(forbidden) = 1;
        _exit(1);
    }
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);

    struct sigaction action = {};
    action.sa_sigaction = on_host_fault, action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);

    Array<int> sum(1);
    for (unsigned block : {0, 500, 999}) store<<<1000, 64>>>(nullptr, block), fails();
    store<<<1, 1>>>(reinterpret_cast<int*>(0xdeadbeefdeadbee0), 0), fails();
    fill<<<1, 1>>>(reinterpret_cast<char*>(forbidden), 5000), fails();
    recurse<<<4, 64>>>(5, forbidden, sum.data), fails();
    std::thread([&] { recurse<<<1, 1>>>(1 << 30, sum.data, sum.data), fails(); }).join();
    recurse<<<1, 1>>>(4, sum.data, sum.data);
    CHECK(sum.read()[0] == 10 && !host_fault);

    if (!sigsetjmp(after_fault, true)) static_cast<volatile int*>(forbidden)[3] = 1;
    CHECK(host_fault == forbidden + 3);
    return failures != 0;
}
