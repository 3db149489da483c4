// ROCm keeps hipblasltVersionMajor and its relatives here.
#include <hipblaslt/hipblaslt.h>
