// The examples' file readers: good files give the right values, and damaged ones a message that names the fault.
#define _POSIX_C_SOURCE 200809L
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "support/photo.h"
#include "support/safetensors.h"

#define HEADER(type, shape, offsets) \
    "{\"fc.bias\": {\"dtype\": \"" type "\", \"shape\": [" shape "], \"data_offsets\": [" offsets "]}}"

static char path[] = "/tmp/anyroc-example-XXXXXX";
static float planes[3][PHOTO_SIDE][PHOTO_SIDE];

static void write_file(const void *bytes, size_t size, const char *mode) {
    FILE *file = fopen(path, mode);
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void write_weights(const char *header, float last) {
    uint64_t length = strlen(header);
    write_file(&length, sizeof length, "wb");
    write_file(header, length, "ab");
    write_file((float[]){1, 2, last}, 3 * sizeof(float), "ab");
}

static void read_weights(void) {
    Safetensors file = safetensors_open(path);
    float *values = safetensors_read(&file, "fc", "bias", 2);
    CHECK(values[0] == 2 && values[1] == 3);
    CHECK(!safetensors_has(&file, "fc", "weight"));
    free(values);
    safetensors_close(&file);
}

static void read_photo(void) { photo_load(path, &planes[0][0][0]); }

// A reader that refuses a file ends its process, so it gets one of its own.
static bool refuses(void (*reader)(void), const char *words) {
    char message[512] = "";
    int ends[2], status;
    fflush(stdout);
    if (pipe(ends) != 0) return false;
    if (fork() == 0) {
        dup2(ends[1], STDERR_FILENO);
        reader();
        _exit(0);
    }
    close(ends[1]);
    bool failed = wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 1;
    bool spoke = read(ends[0], message, sizeof message - 1) > 0;
    close(ends[0]);
    return failed && spoke && strstr(message, path) && strstr(message, words);
}

static void weights(void) {
    static const char *const damaged[][2] = {
        {"<html>", "not a safetensors file"},
        {"{}", "has no tensor fc.bias"},
        {HEADER("F16", "2", "4, 8"), "is not F32"},
        {HEADER("F32", "3", "0, 12"), "has 3 values where the network needs 2"},
        {HEADER("F32", "2", "0, 12"), "do not agree"},
        {HEADER("F32", "2", "12, 4"), "do not agree"},
        {HEADER("F32", "2", "-4, 4"), "do not agree"},
        {HEADER("F32", "2, 4294967296, 4294967296", "4, 12"), "do not agree"},
        {HEADER("F32", "2", "8, 16"), "lies past its end"},
    };
    for (size_t i = 0; i < COUNT(damaged); i++) {
        write_weights(damaged[i][0], 3);
        report(refuses(read_weights, damaged[i][1]), __FILE__, __LINE__, damaged[i][0], "is not refused rightly");
    }
    write_weights(HEADER("F32", "2", "4, 12"), NAN);
    CHECK(refuses(read_weights, "holds nan"));
    write_weights(HEADER("F32", "2", "4, 12"), 3);
    read_weights();
    CHECK(truncate(path, 20) == 0 && refuses(read_weights, "inside its header"));
}

static void photos(void) {
    static const char *const damaged[][2] = {
        {"", "not a binary PPM"},          {"P3 1 1 255 0 0 0", "not a binary PPM"},
        {"P6 # 1 1 255", "header"},        {"P6 -1 1 255 abc", "header"},
        {"P6 1 1 65535 aabbcc", "header"}, {"P6 1 99999999999 255 abc", "header"},
        {"P6 2 1 255 abcde", "cut short"}, {"P6 1 1 255", "cut short"},
    };
    for (size_t i = 0; i < COUNT(damaged); i++) {
        write_file(damaged[i][0], strlen(damaged[i][0]), "wb");
        report(refuses(read_photo, damaged[i][1]), __FILE__, __LINE__, damaged[i][0], "is not refused rightly");
    }
    // Magenta between black sides, so wide that the crop keeps the magenta alone.
    static const char header[] = "P6\n# a comment\n9 1\n255\n";
    unsigned char pixels[9][3] = {{0}};
    for (int x = 2; x < 7; x++) pixels[x][0] = pixels[x][2] = 255;
    write_file(header, strlen(header), "wb");
    write_file(pixels, sizeof pixels, "ab");
    read_photo();
    CHECK(fabs(planes[0][0][0] - (1 - 0.485) / 0.229) < 1e-5);
    CHECK(fabs(planes[1][100][50] - (0 - 0.456) / 0.224) < 1e-5);
    CHECK(fabs(planes[2][PHOTO_SIDE - 1][PHOTO_SIDE - 1] - (1 - 0.406) / 0.225) < 1e-5);
}

int main(void) {
    CHECK(close(mkstemp(path)) == 0);
    weights();
    photos();
    CHECK(remove(path) == 0 && refuses(read_weights, "cannot open"));
    return finish();
}
