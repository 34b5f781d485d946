/* The front itself is loaded after the program's libraries, so that profilers among them
 * replace its functions. These few must come before the C library's. */
#define _GNU_SOURCE
#include <signal.h>

__typeof__(sigaction) weft_sigaction;
__typeof__(signal) weft_signal, weft_sysv_signal;

int sigaction(int number, const struct sigaction *action, struct sigaction *old) { return weft_sigaction(number, action, old); }
sighandler_t signal(int number, sighandler_t handler) { return weft_signal(number, handler); }
sighandler_t __sysv_signal(int number, sighandler_t handler) { return weft_sysv_signal(number, handler); }
