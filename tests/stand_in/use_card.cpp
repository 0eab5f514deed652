// use-card [--mib N] [--after FILE] [--until FILE | --wait]
// An ordinary CUDA program. It prints the UUID of each device it sees, waits for the file of --after, makes
// a context with N MiB on each, prints "ready", and ends: at once, when the file of --until exists, or never.

#include <getopt.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

extern "C" {
int cuInit(unsigned flags);
int cuGetErrorName(int status, const char** name);
int cuDeviceGetCount(int* count);
int cuDeviceGetUuid_v2(void* bytes, int device);
int cuCtxCreate_v2(void** context, unsigned flags, int device);
int cuMemAlloc_v2(unsigned long long* address, size_t bytes);
}

namespace {

void check(int status) {
    if (status == 0)
        return;
    const char* name = nullptr;
    fprintf(stderr, "use-card: %s\n", cuGetErrorName(status, &name) == 0 ? name : "unknown error");
    exit(1);
}

void print_uuid(int device) {
    std::array<unsigned char, 16> bytes{};
    check(cuDeviceGetUuid_v2(bytes.data(), device));
    printf("GPU");
    for (size_t i = 0; i < bytes.size(); ++i)
        printf("%s%02x", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
    printf("\n");
}

void wait_for(const char* file) {
    fflush(stdout);
    while (file != nullptr && access(file, F_OK) != 0)
        usleep(10'000);
}

} // namespace

int main(int argc, char** argv) {
    const option options[] = {{"mib", required_argument, nullptr, 'm'},
                              {"after", required_argument, nullptr, 'a'},
                              {"until", required_argument, nullptr, 'u'},
                              {"wait", no_argument, nullptr, 'w'},
                              {}};
    size_t bytes = 0;
    const char* after = nullptr;
    const char* until = nullptr;
    for (int letter = 0; (letter = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        if (letter == 'm')
            bytes = strtoull(optarg, nullptr, 10) << 20;
        else if (letter == 'a')
            after = optarg;
        else if (letter == 'u' || letter == 'w')
            until = letter == 'u' ? optarg : "";
        else
            return 2;
    }

    int count = 0;
    check(cuInit(0));
    check(cuDeviceGetCount(&count));
    for (int device = 0; device < count; ++device)
        print_uuid(device);
    wait_for(after);
    for (int device = 0; device < count; ++device) {
        void* context = nullptr;
        unsigned long long address = 0;
        check(cuCtxCreate_v2(&context, 0, device));
        if (bytes > 0)
            check(cuMemAlloc_v2(&address, bytes));
    }
    puts("ready");
    wait_for(until);
}
