/* Takes the rank's address as the library is loaded, so that a program which this
 * one starts before MPI_Init cannot pass for the rank. Package pmi finds the socket. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

__attribute__((constructor)) static void claim_rank(void) {
    const char *name = getenv("WEFT_RANK_ADDRESS");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || name[0] != '@' || strlen(name) > sizeof address.sun_path) return;
    memcpy(address.sun_path + 1, name + 1, strlen(name) - 1);
    int claim = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (claim >= 0 && bind(claim, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + strlen(name))) close(claim);
}
