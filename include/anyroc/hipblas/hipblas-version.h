// ROCm keeps hipblasVersionMajor and its relatives here.
#include <hipblas/hipblas.h>
