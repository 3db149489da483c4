// ROCm keeps HIPBLASLT_VERSION_MAJOR and its relatives here.
#include <hipblaslt/hipblaslt.h>
