// Permission for AMX makes Linux refuse small signal stacks. So f32 never asks for it, and bf16 does without if it is refused.
#define _GNU_SOURCE
#include <signal.h>

#include "check.h"

enum { SIDE = 256, SMALL_STACK = 8192 };

static bool takes_a_small_stack(void) {
    static char stack[SMALL_STACK];
    return sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0;
}

static void multiply(miopenHandle_t handle, miopenDataType_t type) {
    miopenTensorDescriptor_t square = PACKED(type, SIDE, SIDE);
    Array ones = filled(type, 1, SIDE * SIDE), d = filled(type, NAN, SIDE * SIDE);
    OK(anyroc_matmul(handle, 1, square, ones.data, square, ones.data, 0, NULL, NULL, NULL, NULL, ANYROC_ACTIVATION_NONE,
                     square, d.data));
    HOLDS(d, SIDE, SIDE, SIDE);
}

int main(void) {
    miopenHandle_t handle;
    const char *level = getenv("ANYROC_CPU_LEVEL");
    OK(miopenCreate(&handle));
    multiply(handle, miopenFloat);
    CHECK(takes_a_small_stack() || (level && !strcmp(level, "amx")));
    multiply(handle, miopenBFloat16);
    CHECK(takes_a_small_stack() || (level && !strcmp(level, "amx")));
    OK(miopenDestroy(handle));
    return finish();
}
