// The calls that a HIP compiler makes, with a fat binary such as AMD's compiler writes. tests/hipcc has our own.
#include "check.h"

// A clang offload bundle with one empty entry.
#define ID "hipv4-amdgcn-amd-amdhsa--gfx942"
static const struct {
    char magic[24];
    uint64_t count, offset, size, id_bytes;
    char id[32];
} BUNDLE = {{'_', '_', 'C', 'L', 'A', 'N', 'G', '_', 'O', 'F', 'F', 'L', 'O', 'A', 'D', '_', 'B', 'U', 'N', 'D', 'L', 'E', '_', '_'}, 1, 88, 0, sizeof ID - 1, ID};

static const struct {
    uint32_t magic, version;
    const void *image, *unused;
} WRAPPER = {0x48495046, 1, &BUNDLE, NULL};

static char stub;
static int variable, initial[2] = {3, 4}, *managed;

static void configurations_nest(void) {
    dim3 grid, block;
    size_t shared;
    hipStream_t stream;
    OK(__hipPushCallConfiguration((dim3){1, 2, 3}, (dim3){4, 5, 6}, 7, hipStreamPerThread));
    OK(__hipPushCallConfiguration((dim3){8, 1, 1}, (dim3){9, 1, 1}, 0, NULL));
    OK(__hipPopCallConfiguration(&grid, &block, &shared, &stream)), CHECK(grid.x == 8 && !stream);
    OK(__hipPopCallConfiguration(&grid, &block, &shared, &stream));
    CHECK(grid.z == 3 && block.y == 5 && shared == 7 && stream == hipStreamPerThread);
    REFUSED(__hipPopCallConfiguration(&grid, &block, &shared, &stream), hipErrorMissingConfiguration, "<<<");
}

int main(void) {
    const dim3 one = {1, 1, 1};
    hipDeviceProp_t before, after;
    size_t bytes = 0;
    OK(hipGetDeviceProperties(&before, 0));
    void **binary = __hipRegisterFatBinary(&WRAPPER);
    __hipRegisterFunction(binary, &stub, "kernel", "kernel", ~0u, NULL, NULL, NULL, NULL, NULL);
    __hipRegisterVar(binary, &variable, "variable", "variable", 0, sizeof variable, 0, 0);
    __hipRegisterManagedVar(binary, (void **)&managed, initial, "managed", sizeof initial, 1024);
    configurations_nest();

    // Only a program that our own hipcc has built is told another architecture.
    OK(hipGetDeviceProperties(&after, 0)), CHECK(!strcmp(before.gcnArchName, after.gcnArchName));
    CHECK(managed != initial && (uintptr_t)managed % 1024 == 0 && managed[1] == 4);
    OK(hipMemcpyToSymbol(managed, &(int){5}, 4, 4, hipMemcpyHostToDevice)), CHECK(managed[1] == 5);
    REFUSED(hipMemcpyToSymbol(managed, initial, 8, 4, hipMemcpyHostToDevice), hipErrorInvalidValue, "leave the variable's 8");
    REFUSED(hipMemcpyFromSymbol(initial, managed, 8, 0, hipMemcpyHostToDevice), hipErrorInvalidMemcpyDirection, "kind");
    REFUSED(hipGetSymbolSize(&bytes, initial), hipErrorInvalidSymbol, "no device variable");
    CHECK(!strcmp(hipKernelNameRefByPtr(&stub, NULL), "kernel"));

    if (getenv("HIP_DOUBLE_DEVICES")) {
        OK(hipLaunchKernel(&stub, one, one, NULL, 0, NULL));
        REFUSED(hipLaunchKernel(&stub, one, (dim3){0, 1, 1}, NULL, 0, NULL), hipErrorInvalidConfiguration, "block");
    } else if (strcmp(anyroc_backend(), "rocm")) {
        // A program that does not ask after its launch learns of the failure when it waits.
        REFUSED(hipLaunchKernel(&stub, one, one, NULL, 0, NULL), hipErrorNoBinaryForGpu, "anyroc's hipcc");
        REFUSED(hipDeviceSynchronize(), hipErrorNoBinaryForGpu, "\"kernel\" cannot run");
        REFUSED(hipGetSymbolSize(&bytes, &variable), hipErrorNoBinaryForGpu, "anyroc's hipcc");
    }
    __hipUnregisterFatBinary(binary);
    REFUSED(hipLaunchKernel(&stub, one, one, NULL, 0, NULL), hipErrorInvalidDeviceFunction, "no fat binary");
    REFUSED(hipGetSymbolSize(&bytes, &variable), hipErrorInvalidSymbol, "no device variable");
    return finish();
}
