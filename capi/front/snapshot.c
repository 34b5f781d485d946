/* Copies a faulting thread's registers and stack, and the process's mappings, to the trail.
 * It follows no pointer of the program's, so no damage can make it fault in turn. */
#include "trail.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, RED_ZONE = 128, SECOND = 1000000000 };

#ifdef __x86_64__
enum { SP = 7, FP = 6 };

static void save_registers(struct weft_fault *fault, const mcontext_t *machine) {
    static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (int i = 0; i < 16; i++) fault->registers[i] = machine->gregs[order[i]];
    fault->pc = machine->gregs[REG_RIP];
}
#else
enum { SP = 31, FP = 29 };

static void save_registers(struct weft_fault *fault, const mcontext_t *machine) {
    memcpy(fault->registers, machine->regs, sizeof machine->regs);
    fault->registers[SP] = machine->sp;
    fault->pc = machine->pc;
}
#endif

static void save_mappings(void) {
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0) return;
    char *start = weft_tracing.file + WEFT_MAPS_AT, *at = start, *end = weft_tracing.file + WEFT_STACK_AT;
    for (ssize_t got; (got = read(maps, at, end - at)) > 0;) at += got;
    weft_tracing.trail->maps_bytes = at - start;
    close(maps);
}

static struct weft_piece save_piece(int memory, uintptr_t start, uintptr_t end, uintptr_t at) {
    for (uintptr_t done = 0; start + done < end;) {
        ssize_t got = pread(memory, weft_tracing.file + WEFT_STACK_AT + at + done, end - start - done, start + done);
        done += got > 0 ? got : PAGE; /* after an overflow, the first pages are not there */
    }
    return (struct weft_piece){start, end - start, at};
}

/* The inner end may lie on a signal's or a coroutine's stack, far from the outer. */
static void save_stack(struct weft_fault *fault) {
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0) return;
    uintptr_t inner = (fault->registers[SP] - RED_ZONE) & -PAGE;
    uintptr_t top = ((fault->thread == getpid() ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self()) + PAGE) & -PAGE;
    if (top - inner <= WEFT_OUTER_STACK) {
        fault->pieces[0] = save_piece(memory, inner, top, 0);
    } else {
        fault->pieces[0] = save_piece(memory, inner, inner + WEFT_INNER_STACK, WEFT_OUTER_STACK);
        fault->pieces[1] = save_piece(memory, top - WEFT_OUTER_STACK, top, 0);
    }
    close(memory);
}

void weft_save_fault(const siginfo_t *info, const ucontext_t *context, bool in_core) {
    struct weft_fault *fault = &weft_tracing.trail->fault;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    int64_t now = (int64_t)clock.tv_sec * SECOND + clock.tv_nsec;
    int thread = syscall(SYS_gettid), sender = info->si_code > 0 ? 0 : info->si_pid;

    /* Threads that fault together must not end the process before the first has finished. */
    uint32_t state;
    for (int waits = 0; (state = __atomic_exchange_n(&fault->state, WEFT_FAULT_BEGUN, __ATOMIC_ACQUIRE)) == WEFT_FAULT_BEGUN; waits++) {
        if (waits == 1000) return;
        nanosleep(&(struct timespec){.tv_nsec = SECOND / 1000}, NULL);
    }
    /* The first fault is the cause, also when its handler raises a signal or aborts. */
    bool follows = sender == getpid() ? now - fault->time < 30ll * SECOND : thread != fault->thread && now - fault->time < SECOND;
    if (state != WEFT_FAULT_COMPLETE || !follows) {
        *fault = (struct weft_fault){.state = WEFT_FAULT_BEGUN, .signal = info->si_signo, .code = info->si_code, .sender = sender,
                                     .thread = thread, .in_core = in_core, .address = (uintptr_t)info->si_addr, .time = now};
        save_registers(fault, &context->uc_mcontext);
        if (in_core) {
            const struct weft_anchor *anchor = &weft_caller.lane->inside;
            fault->pc = anchor->pc, fault->registers[SP] = anchor->sp, fault->registers[FP] = anchor->fp;
        }
        save_mappings();
        save_stack(fault);
    }
    __atomic_store_n(&fault->state, WEFT_FAULT_COMPLETE, __ATOMIC_RELEASE);
}
