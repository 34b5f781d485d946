/* Takes the rank's address as the library is loaded, so that a program which this
 * one starts before MPI_Init cannot pass for the rank. Package pmi finds the socket. */
#define _GNU_SOURCE
#include <link.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int needs_mpi(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        if (part->p_type != PT_DYNAMIC) continue;
        const ElfW(Dyn) *first = (const ElfW(Dyn) *)(object->dlpi_addr + part->p_vaddr), *entry;
        uintptr_t names = 0;
        for (entry = first; entry->d_tag; entry++)
            if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
        if (names < object->dlpi_addr) names += object->dlpi_addr; /* the loader relocates most, not all */
        for (entry = first; entry->d_tag; entry++) {
            const char *name = (const char *)names + entry->d_un.d_val;
            if (entry->d_tag == DT_NEEDED && (!strncmp(name, "libmpi", 6) || !strncmp(name, "libshmem", 8))) return 1;
        }
    }
    return 0;
}

__attribute__((constructor)) static void claim_rank(void) {
    const char *name = getenv("WEFT_RANK_ADDRESS");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || name[0] != '@' || strlen(name) > sizeof address.sun_path) return;
    /* The launcher also preloads the library into the wrappers above a rank. */
    if (getenv("LD_PRELOAD") && !dl_iterate_phdr(needs_mpi, NULL)) return;
    memcpy(address.sun_path + 1, name + 1, strlen(name) - 1);
    int claim = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (claim >= 0 && bind(claim, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + strlen(name))) close(claim);
}
