// Preloaded, this makes any program look like a user of a simulated GPU, since no real driver is there to.
//
//   LOAD_NODES    the device nodes to open, separated by spaces
//   LOAD_ENGINE   with LOAD_PERCENT, the engine whose counters the first node's fdinfo shows
//   LOAD_CONTEXT  map the last node, as a CUDA context does /dev/nvidia-uvm
//   LOAD_IDLE     use no CPU time

#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { path_size = 512 };
static int first_node = -1;

static long long nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void publish_fdinfo(const char* engine, int percent) {
    char path[path_size];
    char draft[path_size];
    int length = snprintf(path, path_size, "%s/proc/%d", getenv("UMOCKDEV_DIR"), getpid());
    mkdir(path, 0755);
    length += snprintf(path + length, path_size - length, "/fdinfo");
    mkdir(path, 0755);
    snprintf(draft, path_size, "%s/draft", path);
    snprintf(path + length, path_size - length, "/%d", first_node);

    const long long now = nanoseconds(CLOCK_MONOTONIC);
    FILE* file = fopen(draft, "w");
    if (file == NULL)
        return;
    fprintf(file, "pos:\t0\ndrm-client-id:\t%d\n", getpid());
    if (strcmp(engine, "rcs") == 0)
        fprintf(file, "drm-cycles-rcs:\t%lld\ndrm-total-cycles-rcs:\t%lld\n", now / 100 * percent, now);
    else
        fprintf(file, "drm-engine-%s:\t%lld ns\n", engine, now / 100 * percent);
    fclose(file);
    rename(draft, path);
}

static void* work(void* unused) {
    while (1) {
        if (getenv("LOAD_ENGINE") != NULL)
            publish_fdinfo(getenv("LOAD_ENGINE"), atoi(getenv("LOAD_PERCENT")));
        const long long until = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + 500000;
        while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) < until) {
        }
        usleep(10000);
    }
    return unused;
}

__attribute__((constructor)) static void start(void) {
    char* nodes = getenv("LOAD_NODES") != NULL ? strdup(getenv("LOAD_NODES")) : NULL;
    int fd = -1;
    for (const char* node = NULL; nodes != NULL && (node = strsep(&nodes, " ")) != NULL;) {
        fd = open(node, O_RDWR | O_CLOEXEC);
        first_node = first_node < 0 ? fd : first_node;
    }
    if (getenv("LOAD_CONTEXT") != NULL)
        mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);
    pthread_t thread;
    if (fd >= 0 && getenv("LOAD_IDLE") == NULL)
        pthread_create(&thread, NULL, work, NULL);
}
