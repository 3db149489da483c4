#define _POSIX_C_SOURCE 200809L
#include "common.h"

#include <anyroc.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

void fail(const char *format, ...) {
    va_list values;
    fflush(stdout);
    va_start(values, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(EXIT_FAILURE);
}

void check_status(int status, const char *file, int line) {
    if (status != 0) fail("%s (status %d at %s:%d)", anyroc_last_error(), status, file, line);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) fail("no memory for %zu items of %zu bytes", count, size);
    return memory;
}

char *read_file(const char *path, size_t *size) {
    struct stat info;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &info) != 0) fail("cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(info.st_mode)) fail("%s is not a regular file", path);
    *size = (size_t)info.st_size;
    char *bytes = allocate(*size + 1, 1);
    if (fread(bytes, 1, *size, file) != *size) fail("cannot read all of %s", path);
    fclose(file);
    return bytes;
}

int parse_count(const char *option, const char *text, int most) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > most) fail("%s takes 1 to %d, not '%s'", option, most, text);
    return (int)count;
}

double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
