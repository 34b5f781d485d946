/* Calls that must not enter the Go runtime: those of a forked child, which has none
 * of the runtime's threads, and of a signal handler that interrupted the runtime. */
#include "front.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Bypasses stdio's locks, which the interrupted or vanished thread may hold. */
void weft_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
}

static const char *entry_name(int entry) {
    const char *name = weft_entry_names;
    while (entry-- > 0) name += strlen(name) + 1;
    return name;
}

int weft_answer_outside(enum weft_entry entry, uintptr_t *words, bool forked) {
    const struct weft_line *line = entry == ENTRY_Comm_rank || entry == ENTRY_Comm_size ? weft_line_for(&weft_link.sheets[SHEET_comms], words[0]) : NULL;
    if (line && line->handle == words[0] && words[1]) {
        *(int *)words[1] = line->facts[entry == ENTRY_Comm_size];
        return MPI_SUCCESS;
    }
    /* A child inherits its parent's atexit handlers, and has no part in the job to end. */
    if (entry == ENTRY_Finalize && forked) {
        weft_link.finalized = 1;
        return MPI_SUCCESS;
    }

    if (entry == ENTRY_Session_finalize && forked) return MPI_SUCCESS;

    char who[32] = "weft";
    if (weft_link.initialized) snprintf(who, sizeof who, "weft: rank %d", weft_link.rank);
    if (entry == ENTRY_Abort) {
        int code = (int)words[1];
        weft_say("%s: MPI_Abort was called with code %d in %s\n", who, code, forked ? "a forked child" : "a signal handler");
        _exit(code);
    }
    weft_say("%s: %s: %s\n", who, entry_name(entry),
             forked ? "a child forked after its parent's first use of MPI cannot use MPI; fork earlier, or exec"
                    : "called from a signal handler that interrupted another MPI call");
    if (!weft_link.errors_return) _exit(MPI_ERR_OTHER);
    return MPI_ERR_OTHER;
}
