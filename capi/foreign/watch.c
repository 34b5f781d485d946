/* Preloaded where the launcher cannot tell from a program which MPI it will load. Another
 * MPI library would find no launcher, and make each rank a job of its own. As it starts,
 * each of them looks for its launcher in the environment, and is stopped there. */
#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char *look_up(const char *name) {
    size_t length = strlen(name);
    for (char **variable = environ; length && variable && *variable; variable++)
        if (!strncmp(*variable, name, length) && (*variable)[length] == '=') return *variable + length + 1;
    return NULL;
}

static int refuse_other_mpi(struct dl_phdr_info *object, size_t size, void *unused) {
    static const char *const libraries[][2] = {
        {"/libmpi.so.12", "mpich"}, {"/libmpich.so.12", "mpich"}, {"/libmpi.so.40", "openmpi"}, {"/libmpi_abi.so.1", "standard"},
    };
    (void)size, (void)unused;
    const char *path = object->dlpi_name, *base = strrchr(path, '/');
    for (size_t i = 0; base && i < sizeof libraries / sizeof *libraries; i++) {
        /* A program may open the library by its name without a version. */
        const char *soname = libraries[i][0], *abi = libraries[i][1];
        size_t stem = strrchr(soname, '.') - soname;
        if (strncmp(base, soname, stem) || (base[stem] && strncmp(base, soname, strlen(soname)))) continue;
        char core[4096];
        snprintf(core, sizeof core, "%.*s/%slibweft.so", (int)(base - path), path, strcmp(abi, "standard") ? "../../" : "");
        if (!access(core, F_OK)) continue;
        dprintf(STDERR_FILENO, "weft: this rank has loaded another MPI library, %s, with which it cannot join the job; give the launcher --abi %s\n",
                path, base[stem] || i ? abi : "mpich or --abi openmpi");
        _exit(1);
    }
    return 0;
}

char *getenv(const char *name) {
    /* Weft itself asks for the last, when it has taken the calls meant for a library of another ABI. */
    static const char *const signs[] = {"PMI_FD", "PMI_PORT", "PMIX_NAMESPACE", "PMIX_RANK", "WEFT_LAUNCHER"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (!strcmp(name, signs[i])) dl_iterate_phdr(refuse_other_mpi, NULL);
    return look_up(name);
}

/* AddressSanitizer otherwise refuses to run behind any preloaded library. */
const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
