/* What the core asks of another ABI's front: its limits, and to call the program's functions. */
#include "translate.h"

#include <signal.h>

static __thread __attribute__((tls_model("initial-exec"))) struct {
    struct weft_notice notice;
    int result;
} postponed;

/* No error code: a handler waits until the call has converted its results. */
enum { POSTPONED = INT_MIN };

static int postpone(const struct weft_notice *notice, int result) {
    postponed.notice = *notice;
    postponed.result = result;
    return POSTPONED;
}

int failure_of(int code) {
    if (code != POSTPONED) return code_out(code);
    /* An int is the low half of a wider handle, on the processors that Weft runs on. */
    uintptr_t owner = handle_out((uintptr_t)postponed.notice.comm);
    int result = postponed.result;
    code = code_out(postponed.notice.code);
    /* Handlers written for Open MPI read a string after the code. */
    postponed.notice.handler((MPI_Comm *)&owner, &code, "", NULL);
    return result == MPI_SUCCESS ? result : code;
}

static int call_back(weft_callback *function, const uintptr_t *ours) {
    uintptr_t words[] = {ours[0], ours[1], ours[2], ours[3], ours[4], ours[5]}, datatype;
    abi_status status = {0};
    switch ((enum weft_signature)ours[6]) {
    case WEFT_PLAIN: return weft_call_back(function, words);
    case WEFT_RETURNS_CODE: break;
    case WEFT_ON_ATTRIBUTE: words[0] = handle_out(words[0]), words[1] = key_out(words[1]); break;
    case WEFT_OPERATOR: datatype = handle_out(*(uintptr_t *)words[3]), words[3] = (uintptr_t)&datatype; break;
    case WEFT_QUERY: status_out((struct status *)words[1], &status), words[1] = (uintptr_t)&status; break;
    case WEFT_EXTENT: words[0] = handle_out(words[0]); break;
    case WEFT_CONVERSION: words[1] = handle_out(words[1]); break;
    }
    int code = weft_call_back(function, words);
    if (ours[6] == WEFT_QUERY) status_in((struct status *)ours[1], &status);
    return code_in(code);
}

static int read_handles(uintptr_t *ours, const abi_handle *theirs, size_t count) {
    for (size_t i = 0; i < count; i++) ours[i] = handle_in(theirs[i]);
    return 0;
}

static const struct weft_dialect dialect = {
    .name = ABI_NAME,
    .postpone = postpone,
    .read_handles = read_handles,
    .processor_name = ABI_MPI_MAX_PROCESSOR_NAME,
    .error_string = ABI_MPI_MAX_ERROR_STRING,
    .object_name = ABI_MPI_MAX_OBJECT_NAME,
    .library_version = ABI_MPI_MAX_LIBRARY_VERSION_STRING,
    .port_name = ABI_MPI_MAX_PORT_NAME,
    .info_key = ABI_MPI_MAX_INFO_KEY,
    .last_code = ABI_MPI_ERR_LASTCODE,
    .spawn_failure = ABI_MPI_ERR_SPAWN,
};

__attribute__((constructor)) static void introduce_dialect(void) {
    weft_link.dialect = &dialect;
    weft_link.call_back = call_back;
}

/* For first.c. The library is linked so that these are the front's own. */
WEFT_EXPORT int weft_sigaction(int number, const struct sigaction *action, struct sigaction *old) { return sigaction(number, action, old); }
WEFT_EXPORT sighandler_t weft_signal(int number, sighandler_t handler) { return signal(number, handler); }
WEFT_EXPORT sighandler_t weft_sysv_signal(int number, sighandler_t handler) { return __sysv_signal(number, handler); }
