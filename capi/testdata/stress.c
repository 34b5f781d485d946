/* Hot calls under garbage collection and signals, from fresh threads and odd stacks. */
#include "check.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "workload.h"

enum { THREADS = 3, WAVES = 12, ROUNDS = 150 };
static atomic_bool finished;
static MPI_Comm comms[THREADS];

static void *make_garbage(void *unused) {
    sigset_t all; /* leave the signals to the threads that make hot calls */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (!finished) collect_garbage(), usleep(2000);
    return unused;
}

static void work(int lane) {
    MPI_Comm own; /* so that the tables change under the other threads */
    MPI_Comm_dup(comms[lane], &own);
    for (int i = 0; i < ROUNDS; i++) exchange(own, lane, 1000L * i + lane);
    MPI_Comm_free(&own);
}

static void *work_in_thread(void *lane) {
    sigset_t none;
    int main_thread, n;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    CHECK(!MPI_Comm_rank(WORLD, &n) && n == rank); /* a hot call, before Go has seen this thread */
    CHECK(!MPI_Is_thread_main(&main_thread) && !main_thread);
    work((intptr_t)lane);
    return NULL;
}

static void storm(void (*wave)(int)) {
    pthread_t collector;
    start_mpi(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &comms[i]);
    pthread_create(&collector, NULL, make_garbage, NULL);
    handler_depth = 1024;
    signal(SIGALRM, deep_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; i < WAVES; i++) wave(i);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    finished = true;
    pthread_join(collector, NULL);
    CHECK(handled > 0);
    MPI_Finalize();
}

/* Stacks from the least allowed, through the trampoline's reserve, to roomy. */
static void fresh_threads_wave(int wave) {
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    pthread_attr_init(&attributes);
    for (intptr_t i = 0; i < THREADS; i++) {
        pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + (8 << 10) + (wave * THREADS + i) * 1024);
        CHECK(!pthread_create(&threads[i], &attributes, work_in_thread, (void *)i));
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

BARE_CASE(fresh_threads) { storm(fresh_threads_wave); }

static void *on_coroutine(void *lane) {
    enum { SIZE = 16 << 10, GUARD = 64 << 10 };
    ucontext_t back, coroutine;
    char *memory = mmap(NULL, GUARD + SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, GUARD, PROT_NONE);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + GUARD, .ss_size = SIZE};
    coroutine.uc_link = &back;
    makecontext(&coroutine, (void (*)(void))work, 1, (int)(intptr_t)lane);
    swapcontext(&back, &coroutine);
    munmap(memory, GUARD + SIZE);
    work((intptr_t)lane);
    return NULL;
}

/* The second thread's very first call comes from a coroutine. */
static void foreign_stacks_wave(int wave) {
    pthread_t thread;
    (void)wave;
    pthread_create(&thread, NULL, on_coroutine, (void *)1);
    on_coroutine(0);
    pthread_join(thread, NULL);
}

BARE_CASE(foreign_stacks) { storm(foreign_stacks_wave); }

static void work_in_operator(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    work(0);
}

/* Hot calls while a Go call is suspended beneath them. */
static void callbacks_wave(int wave) {
    MPI_Op op;
    MPI_Op_create(work_in_operator, 1, &op);
    MPI_Reduce_local(&rank, &wave, 1, MPI_INT, op);
    MPI_Op_free(&op);
}

BARE_CASE(inside_callbacks) { storm(callbacks_wave); }
