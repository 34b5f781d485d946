/* Loads the core, and with it the Go runtime, when a call first needs it. */
#include "front.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The address space that the runtime and its threads reserve and barely touch. */
#define RUNTIME_SPACE ((rlim_t)2 << 30)

uint32_t weft_decline(uintptr_t *words, uintptr_t twin) {
    (void)words, (void)twin;
    return WEFT_DECLINED;
}

/* Not fflush(NULL), which waits for a thread that is reading its input. */
static void flush_output(void) {
    fflush(stdout);
    fflush(stderr);
}

struct weft_link weft_link = {
    .trampoline = weft_decline,
    .environment = &environ,
    .call_back = weft_call_back,
    .flush = flush_output,
    .allocate = posix_memalign,
    .release = free,
    .shortcuts = WEFT_GENERALS,
};

static weft_core *core;

static void give_up(const char *why) {
    weft_say("weft: cannot start MPI: %s\n", why);
    flush_output();
    _exit(MPI_ERR_OTHER);
}

/* Raises the soft limit by the runtime's share, so that the program keeps its own. */
static void make_room(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY) return;
    rlim_t wanted = limit.rlim_cur + RUNTIME_SPACE;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    setrlimit(RLIMIT_AS, &limit);
    void *trial = mmap(NULL, RUNTIME_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial != MAP_FAILED) {
        munmap(trial, RUNTIME_SPACE);
        return;
    }
    char why[256];
    snprintf(why, sizeof why,
             "the hard limit on address space is %llu KiB, and Weft reserves %llu KiB that it barely uses; "
             "set `ulimit -v %llu`, or only the soft limit with `ulimit -S -v`",
             (unsigned long long)limit.rlim_max >> 10, (unsigned long long)RUNTIME_SPACE >> 10, (unsigned long long)wanted >> 10);
    give_up(why);
}

/* The launcher passes on whole lines, and a rank that it kills loses what stdio holds. */
static void send_lines_at_once(void) {
    struct stat output;
    bool unbuffered = __fbufsize(stdout) == 1;
    if (getenv("WEFT_LAUNCHER") && !fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode) && !unbuffered)
        setvbuf(stdout, NULL, _IOLBF, 0);
}

static void *open_core(void) {
    static const char name[] = "/libweft.so";
    char path[PATH_MAX + sizeof name];
    Dl_info found;
    struct link_map *self;
    if (!dladdr1(&weft_link, &found, (void **)&self, RTLD_DL_LINKMAP) || dlinfo(self, RTLD_DI_ORIGIN, path))
        give_up("the library cannot find its own directory");
    void *library = dlopen(strcat(path, name), RTLD_NOW | RTLD_NODELETE);
    if (!library) give_up(dlerror());
    return library;
}

static int drop_tables(struct dl_phdr_info *object, size_t size, void *base) {
    (void)size;
    if (object->dlpi_addr != (uintptr_t)base) return 0;
    uintptr_t page = sysconf(_SC_PAGESIZE);
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr, first = (start + page - 1) & -page, end = (start + part->p_memsz) & -page;
        if (part->p_type == PT_LOAD && part->p_flags == PF_R && first < end) madvise((void *)first, end - first, MADV_DONTNEED);
    }
    return 1;
}

/* Starting reads megabytes of relocations and stack tables, which a rank seldom needs again. */
void weft_drop_tables(void) {
    Dl_info found;
    if (dladdr((void *)core, &found)) dl_iterate_phdr(drop_tables, found.dli_fbase);
}

static void load(void) {
    make_room();
    send_lines_at_once();

    /* The runtime's threads inherit this mask, and so leave signals to the program's. */
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    weft_signals_before_runtime();
    weft_give_signal_stack();
    core = (weft_core *)dlsym(open_core(), "weft_core_call");
    if (!core || core(ENTRY_LINK, (uintptr_t[]){WEFT_FINGERPRINT, sizeof weft_link, (uintptr_t)&weft_link}, WEFT_DECLINED, NULL))
        give_up("libweft.so and the library beside it come from different builds");
    weft_signals_after_runtime();
    pthread_atfork(NULL, NULL, weft_after_fork);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

weft_core *weft_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return core;
}
