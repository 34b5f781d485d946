/* Fortran's strings have a length and are padded with blanks. Each result is one block to free. */
#include "glue.h"

#include <stdio.h>
#include <string.h>

void *allocate(size_t size) {
    void *block = calloc(size + 1, 1);
    if (block) return block;
    fprintf(stderr, "weft: no memory for %zu bytes of a Fortran call's arguments\n", size);
    PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
    abort();
}

void release(void *variable) { free(*(void **)variable); }

static size_t trimmed(const char *text, size_t length) {
    while (length && text[length - 1] == ' ') length--;
    return length;
}

static char *strip(char *into, const char *text, size_t length, bool keep_leading_blanks) {
    length = trimmed(text, length);
    while (!keep_leading_blanks && length && *text == ' ') text++, length--;
    return memcpy(into, text, length);
}

char *c_text(const char *text, size_t length, bool keep_leading_blanks) { return strip(allocate(length), text, length, keep_leading_blanks); }

/* No call writes more than the longest of the limits, unless it is told that it may. */
char *text_space(size_t length) { return allocate(length + MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PORT_NAME); }

void return_text(char *text, size_t length, const char *from) {
    size_t used = strnlen(from, length);
    memset((char *)memcpy(text, from, used) + used, ' ', length - used);
}

static size_t list_size(size_t count, size_t length) { return ((count + 1) * sizeof(char *) + count * (length + 1) + 7) & -8; }

/* Fills list_size bytes of zeros with strings that lie step apart. */
static char **fill_list(char **list, const char *first, size_t length, size_t step, size_t count) {
    for (size_t i = 0; i < count; i++) list[i] = strip((char *)(list + count + 1) + i * (length + 1), first + i * step, length, false);
    return list;
}

static size_t before_blank(const char *first, size_t length, size_t step) {
    size_t count = 0;
    while (trimmed(first + count * step, length)) count++;
    return count;
}

char **c_commands(const char *commands, size_t length, int count) {
    return count < 0 ? NULL : fill_list(allocate(list_size(count, length)), commands, length, length, count);
}

char **c_arguments(const char *arguments, size_t length) {
    return arguments == F_ARGV_NULL ? MPI_ARGV_NULL : c_commands(arguments, length, before_blank(arguments, length, length));
}

/* Each row of Fortran's matrix is a list. */
char ***c_argument_lists(const char *lists, size_t length, int count) {
    if (lists == F_ARGVS_NULL || count < 0) return MPI_ARGVS_NULL;
    size_t step = count * length, size = count * sizeof(char **);
    for (int i = 0; i < count; i++) size += list_size(before_blank(lists + i * length, length, step), length);
    char ***result = allocate(size), *next = (char *)(result + count);
    for (int i = 0; i < count; i++) {
        size_t arguments = before_blank(lists + i * length, length, step);
        result[i] = fill_list((char **)next, lists + i * length, length, step, arguments);
        next += list_size(arguments, length);
    }
    return result;
}
