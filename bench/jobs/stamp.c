// stamp LOG [GATE]: appends the times at which it began and ended to LOG. It ends once GATE exists.

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char** argv) {
    const double began = milliseconds();
    const int log = open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0644);
    do
        usleep(10000);
    while (argc > 2 && access(argv[2], F_OK) != 0);
    return dprintf(log, "%f %f\n", began, milliseconds()) < 0;
}
