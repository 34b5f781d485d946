/* Finds the executable's variables, which the core moves into shared memory, and gives a
 * forked child a copy of its own. */
#include "front.h"

#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* The first object is the executable. What the loader makes read-only counts as constant. */
static int read_executable(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    const ElfW(Phdr) *headers = object->dlpi_phdr, *last = headers + object->dlpi_phnum;
    uintptr_t page = getpagesize(), sealed = 0, first = 0;
    for (const ElfW(Phdr) *h = headers; h < last; h++)
        if (h->p_type == PT_GNU_RELRO) sealed = (object->dlpi_addr + h->p_vaddr + h->p_memsz) & -page;
    int count = 0;
    for (const ElfW(Phdr) *h = headers; h < last; h++) {
        if (h->p_type != PT_LOAD) continue;
        uintptr_t start = (object->dlpi_addr + h->p_vaddr) & -page, end = (object->dlpi_addr + h->p_vaddr + h->p_memsz + page - 1) & -page;
        if (!first) first = start;
        if (start < sealed) start = sealed;
        if (h->p_flags & PF_W && start < end && count < MOST_SEGMENTS) shared.variables[count++] = (struct range){start, end - start};
    }
    if (count) shared.constants = (struct range){first, shared.variables[0].start - first};
    return 1;
}

void find_variables(void) { dl_iterate_phdr(read_executable, NULL); }

static __thread void *copies[MOST_SEGMENTS];

/* This comes before the fork, since afterwards the parent goes on writing. */
void copy_variables(void) {
    for (int i = 0; i < MOST_SEGMENTS && shared.variables[i].size; i++) {
        const uintptr_t *from = (uintptr_t *)shared.variables[i].start;
        uintptr_t *to = copies[i] = mmap(NULL, shared.variables[i].size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        /* Not memcpy, which a sanitizer would stop between two variables. */
        for (size_t k = 0; to != MAP_FAILED && k < shared.variables[i].size / sizeof *to; k++)
            if (from[k]) to[k] = from[k];
    }
}

void drop_copy(void) {
    for (int i = 0; i < MOST_SEGMENTS; i++) {
        if (copies[i] && copies[i] != MAP_FAILED) munmap(copies[i], shared.variables[i].size);
        copies[i] = NULL;
    }
}

void adopt_copy(void) {
    for (int i = 0; i < MOST_SEGMENTS && copies[i]; i++) {
        struct range r = shared.variables[i];
        if (copies[i] == MAP_FAILED || mremap(copies[i], r.size, r.size, MREMAP_MAYMOVE | MREMAP_FIXED, r.start) == MAP_FAILED) {
            dprintf(STDERR_FILENO, "weft: PE %d: no memory for a forked child's own global variables\n", shared.me);
            _exit(1);
        }
        copies[i] = NULL;
    }
}
