// The older place of this header.
#include <rocm-core/rocm_version.h>
