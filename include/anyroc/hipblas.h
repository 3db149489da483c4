// The flat name that ROCm 5 and earlier gave this header.
#include <hipblas/hipblas.h>
