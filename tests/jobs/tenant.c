// tenant GIB FATE
// A job's program that finds out whether its cards are booked twice. A card is a file of 24 bytes, one for
// each GiB, and the tenant locks as many as it was promised.

#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void note(const char* file) {
    dprintf(open(file, O_WRONLY | O_CREAT | O_APPEND, 0644), "job %s\n", getenv("GPURUN_JOB"));
}

static void occupy(const char* card, int gib) {
    const int fd = open(card, O_WRONLY | O_CREAT, 0644);
    for (int byte = 0; byte < 24 && gib > 0; ++byte) {
        struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
        gib -= fcntl(fd, F_OFD_SETLK, &lock) == 0;
    }
    if (gib > 0)
        note("double-booked");
}

int main(int argc, char** argv) {
    const char* fate = argv[argc - 1];
    for (char* card = strtok(getenv("CUDA_VISIBLE_DEVICES"), ","); card != NULL; card = strtok(NULL, ","))
        occupy(card, atoi(argv[1]));
    note("started");

    if (strcmp(fate, "exits") != 0 && fork() == 0) { // A worker that hides, and has the cards for longer.
        setsid();
        closefrom(50);
        signal(SIGTERM, SIG_IGN);
        usleep(10000);
        return 0;
    }
    usleep(3000);
    if (strcmp(fate, "is-killed") == 0)
        raise(SIGKILL);
    if (strcmp(fate, "loses-its-launcher") == 0)
        kill(getpgrp(), SIGKILL);
    return 0;
}
