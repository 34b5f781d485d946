/* Operators and error handlers take their arguments by reference in C too. So C calls
 * Fortran's as they are, unless the handle differs. Each such procedure then gets a relay. */
#include "glue.h"

#include <pthread.h>
#include <stdio.h>

enum { RELAYS = 256 };

static struct relay {
    procedure *target;
    enum owner owner;
} relays[RELAYS];

static void pass_on(void *first, void *second, void *third, MPI_Datatype *type, const struct relay *relay) {
    switch (relay->owner) {
    case FOR_Op: return relay->target(first, second, third, &(int){FORTRAN_HANDLE(Datatype, *type)});
    case FOR_Comm: return relay->target(&(int){FORTRAN_HANDLE(Comm, *(MPI_Comm *)first)}, second);
    case FOR_File: return relay->target(&(int){FORTRAN_HANDLE(File, *(MPI_File *)first)}, second);
    case FOR_Session: return relay->target(&(int){FORTRAN_HANDLE(Session, *(MPI_Session *)first)}, second);
    case FOR_Win: return relay->target(&(int){FORTRAN_HANDLE(Win, *(MPI_Win *)first)}, second);
    }
}

#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define SIXTY_FOUR(each, n) SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define ALL(each) SIXTY_FOUR(each, 0) SIXTY_FOUR(each, 1) SIXTY_FOUR(each, 2) SIXTY_FOUR(each, 3)

enum { FIRST = __COUNTER__ + 1 };
#define DEFINE(n) static void relay##n(void *a, void *b, void *c, void *d) { pass_on(a, b, c, d, &relays[__COUNTER__ - FIRST]); }
#define NAME(n) relay##n,
ALL(DEFINE)
static procedure *const entries[RELAYS] = {ALL(NAME)};

procedure *c_handler(procedure *handler, enum owner owner) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!NEEDS_RELAY(owner)) return handler;
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < RELAYS && relays[i].target && (relays[i].target != handler || relays[i].owner != owner)) i++;
    if (i < RELAYS && !relays[i].target) relays[i] = (struct relay){handler, owner};
    pthread_mutex_unlock(&lock);
    if (i < RELAYS) return entries[i];
    fprintf(stderr, "weft: a program for this ABI can have %d different Fortran operators and error handlers\n", RELAYS);
    return NULL; /* which the call refuses */
}
