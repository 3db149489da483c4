// Succeeds if the back end that ANYROC_BACKEND names can start, and prints its device or why not.
#include <anyroc.h>
#include <stdio.h>

int main(void) {
    hipDeviceProp_t device;
    bool usable = hipGetDeviceProperties(&device, 0) == hipSuccess;
    puts(usable ? device.name : anyroc_last_error());
    return !usable;
}
