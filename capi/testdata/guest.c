/* The Go runtime as a guest in a C process. */
#include "check.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "workload.h"

static void interrupt_work(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    while (handled < 200) collect_garbage();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

CASE(deep_handler_by_signal) {
    handler_depth = 512 << 10;
    signal(SIGALRM, deep_handler);
    interrupt_work();
}

CASE(deep_handler_by_sigaction) {
    handler_depth = 512 << 10;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = deep_handler}, NULL);
    interrupt_work();
}

BARE_CASE(deep_handler_from_before_init) {
    handler_depth = 512 << 10;
    signal(SIGALRM, deep_handler);
    start_mpi(MPI_THREAD_SINGLE);
    interrupt_work();
    MPI_Finalize();
}

/* As in a program that loads MPI with dlopen, or through another library. */
CASE(deep_handler_by_libc) {
    __typeof__(signal) *libc_signal = (__typeof__(libc_signal))dlsym(dlopen("libc.so.6", RTLD_NOW), "signal");
    CHECK(libc_signal != signal);
    handler_depth = 200 << 10;
    libc_signal(SIGALRM, deep_handler);
    interrupt_work();
}

CASE(sigwait_after_init) {
    sigset_t set;
    int got;
    collect_garbage(); /* so that the runtime has started more threads */
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    usleep(20000);
    CHECK(!sigwait(&set, &got) && got == SIGUSR1);
}

static void *check_mask(void *unused) {
    sigset_t set;
    collect_garbage();
    CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &set) && sigismember(&set, SIGCHLD) && !sigismember(&set, SIGUSR1));
    return unused;
}

BARE_CASE(signal_settings_survive) {
    sigset_t set;
    pthread_t thread;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGURG, deep_handler);
    start_mpi(MPI_THREAD_SERIALIZED);
    check_mask(NULL);
    pthread_create(&thread, NULL, check_mask, NULL);
    pthread_join(thread, NULL);
    CHECK(signal(SIGPIPE, SIG_DFL) == SIG_IGN && handled == 0);
    raise(SIGURG);
    CHECK(handled == 1);
    MPI_Finalize();
}

static void finalize_unless_done(void) {
    int done;
    MPI_Finalized(&done);
    if (!done) CHECK(MPI_Finalize() == MPI_SUCCESS);
}

/* Returns the exit status of a child, and leaves what it complained of in message. */
static char message[512];
static int in_child(void (*child)(void)) {
    int status, ends[2];
    CHECK(!pipe(ends));
    if (fork() == 0) {
        dup2(ends[1], STDERR_FILENO);
        child();
        exit(0);
    }
    close(ends[1]);
    wait(&status);
    memset(message, 0, sizeof message);
    CHECK(read(ends[0], message, sizeof message - 1) >= 0);
    close(ends[0]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static MPI_Comm reversed;

static void ask_only(void) {
    int n;
    CHECK(!MPI_Initialized(&n) && n && !MPI_Finalized(&n) && !n && MPI_Wtime() > 0);
    CHECK(!MPI_Comm_rank(WORLD, &n) && n == rank && !MPI_Comm_size(MPI_COMM_SELF, &n) && n == 1);
    CHECK(!MPI_Comm_rank(reversed, &n) && n == size - 1 - rank);
}

static void try_barrier(void) { CHECK(MPI_Barrier(WORLD) == MPI_ERR_OTHER); }

static void check_no_runtime_handlers(void) { CHECK(signal(SIGSEGV, SIG_DFL) == SIG_DFL); }

CASE(fork_after_init) {
    atexit(finalize_unless_done);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Barrier(WORLD);
    CHECK(in_child(ask_only) == 0 && !*message);
    CHECK(in_child(check_no_runtime_handlers) == 0);
    CHECK(in_child(try_barrier) == MPI_ERR_OTHER && strstr(message, "MPI_Barrier: a child forked"));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(in_child(try_barrier) == 0 && strstr(message, "MPI_Barrier: a child forked"));
    collect_garbage();
    exchange(WORLD, 0, 1);
}

static void be_the_rank(void) {
    start_mpi(MPI_THREAD_SINGLE);
    collect_garbage();
    exchange(WORLD, 0, 1);
    CHECK(size == atoi(getenv("PMI_SIZE")) && !MPI_Finalize());
}

BARE_CASE(fork_before_init) {
    int a, b;
    CHECK(!MPI_Initialized(&a) && !a && !MPI_Get_version(&a, &b) && MPI_Wtime() > 0);
    CHECK(in_child(be_the_rank) == 0 && !*message);
}

/* A program that a rank starts is a job of its own, before and after the rank's MPI_Init. */
BARE_CASE(runs_another_program) {
    char command[4096];
    if (arguments[2]) {
        start_mpi(MPI_THREAD_SINGLE);
        MPI_Finalize();
        exit(size == 1 ? 0 : 1);
    }
    snprintf(command, sizeof command, "'%s' %s inner", arguments[0], arguments[1]);
    CHECK(system(command) == 0);
    start_mpi(MPI_THREAD_SINGLE);
    CHECK(system(command) == 0 && size == atoi(getenv("PMI_SIZE")));
    MPI_Finalize();
}

/* The runtime closes a file that it has dropped at some later collection. */
BARE_CASE(descriptors_stay_open) {
    start_mpi(MPI_THREAD_SINGLE);
    int fds[32];
    for (int i = 0; i < LENGTH(fds); i++) fds[i] = open("/dev/null", O_RDONLY);
    for (int i = 0; i < 4; i++) collect_garbage();
    exchange(WORLD, 0, 1);
    MPI_Finalize();
    for (int i = 0; i < LENGTH(fds); i++) CHECK(!close(fds[i]));
    for (int fd = 0; fd < 3; fd++) CHECK(fcntl(fd, F_GETFD) >= 0);
}

BARE_CASE(floating_point_traps) {
    int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_INEXACT;
    if (feenableexcept(traps) < 0) traps = 0;
    start_mpi(MPI_THREAD_SINGLE);
    for (int i = 0; i < 3; i++) collect_garbage();
    CHECK(fegetexcept() == traps);
#ifdef __x86_64__
    CHECK((~__builtin_ia32_stmxcsr() >> 7 & FE_ALL_EXCEPT) == (unsigned)traps);
#endif
    MPI_Finalize();
}

CASE(small_when_idle) {
    long pages, resident;
    exchange(WORLD, 0, 1);
    FILE *memory = fopen("/proc/self/statm", "r");
    CHECK(fscanf(memory, "%ld %ld", &pages, &resident) == 2);
    CHECK(resident * sysconf(_SC_PAGESIZE) < 8000000);
}
