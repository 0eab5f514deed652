// Preloaded into Slurm and Open MPI, which would otherwise listen on every interface.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <netinet/in.h>

int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) {
    int (*next)(int, const void*, socklen_t) = dlsym(RTLD_NEXT, "bind");
    if (address.__sockaddr__->sa_family != AF_INET)
        return next(fd, address.__sockaddr__, size);
    struct sockaddr_in local = *address.__sockaddr_in__;
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return next(fd, &local, sizeof local);
}
