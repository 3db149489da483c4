/* Errors, memory, files and time for the examples. Whatever fails here ends the program. */
#ifndef COMMON_H
#define COMMON_H

#include <stddef.h>

/* Prints the message and exits with status 1. */
void fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* HIP, MIOpen and rocBLAS all report success as 0. */
#define CHECK(call) check_status((int)(call), __FILE__, __LINE__)
void check_status(int status, const char *file, int line);

/* Zeroed host memory. */
void *allocate(size_t count, size_t size);

/* The whole file, followed by a zero byte. The caller frees it. */
char *read_file(const char *path, size_t *size);

/* The value of a command-line option that must be a whole number from 1 to `most`. */
int parse_count(const char *option, const char *text, int most);

/* Seconds on a monotonic clock. */
double seconds(void);

#endif
