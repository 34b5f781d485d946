/* What Fortran's entries share. They are glue: each converts its arguments and calls C's
 * PMPI_ function. The same source is compiled against the mpi.h of every ABI. */
#ifndef WEFT_FORTRAN_GLUE_H
#define WEFT_FORTRAN_GLUE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "../../front/fortran.h"
#include "../../front/site.h"

#define PMPI_Datatype_f2c PMPI_Type_f2c
#define PMPI_Datatype_c2f PMPI_Type_c2f

/* Each ABI says how handles convert, and where its sentinels are. */
#if defined WEFT_ABI_MPICH
#include "mpich.h"
#elif defined WEFT_ABI_OPENMPI
#include "openmpi.h"
#else
#include "standard.h"
#endif

#define ENTRY __attribute__((visibility("default")))
#define ALIAS(name, target) ENTRY __typeof__(target) name __attribute__((weak, alias(#target)))
#define PROFILED(name) ALIAS(name, p##name)
#define SYNONYM(name, original) ALIAS(name, p##original); ALIAS(p##name, p##original)

typedef void procedure();

#pragma GCC visibility push(hidden)

static inline void *c_buffer(void *buffer) {
    return buffer == F_IN_PLACE ? MPI_IN_PLACE : buffer == F_BOTTOM ? MPI_BOTTOM : buffer == F_AUTOMATIC ? MPI_BUFFER_AUTOMATIC : buffer;
}

static inline void *fortran_buffer(void *buffer) { return buffer == MPI_BUFFER_AUTOMATIC ? F_AUTOMATIC : buffer; }

/* Fortran's status has the layout of C's. */
static inline MPI_Status *c_status(int *status) {
    return status == F_STATUS_IGNORE || status == F_STATUSES_IGNORE ? MPI_STATUS_IGNORE : (MPI_Status *)status;
}

static inline int *c_errcodes(int *codes) { return codes == F_ERRCODES_IGNORE ? MPI_ERRCODES_IGNORE : codes; }

static inline int *c_weights(int *weights) {
    return weights == F_UNWEIGHTED ? MPI_UNWEIGHTED : weights == F_WEIGHTS_EMPTY ? MPI_WEIGHTS_EMPTY : weights;
}

/* Arrays of handles: name_c is C's copy of Fortran's array name. */
enum { FEW_HANDLES = 128 };
#define SPACE_FOR(kind, name, length)                                                                                 \
    const MPI_Count name##_count = (length);                                                                          \
    MPI_##kind name##_few[FEW_HANDLES], *name##_c = name##_count > FEW_HANDLES ? allocate(name##_count * sizeof *name##_c) : name##_few
#define EACH(name) for (MPI_Count i = 0; i < name##_count; i++)
#define HANDLES(kind, name, length) SPACE_FOR(kind, name, length); *name##_few = 0; EACH(name) name##_c[i] = C_HANDLE(kind, name[i])
#define NULL_HANDLES(kind, name, length, null) SPACE_FOR(kind, name, length); EACH(name) name##_c[i] = null
#define DROP_HANDLES(name) if (name##_c != name##_few) free(name##_c)
#define RETURN_HANDLES(kind, name) EACH(name) name[i] = FORTRAN_HANDLE(kind, name##_c[i]); DROP_HANDLES(name)
#define RETURN_NEW_HANDLES(kind, name, null) \
    EACH(name) { if (name##_c[i] != null) name[i] = FORTRAN_HANDLE(kind, name##_c[i]); } DROP_HANDLES(name)

/* lengths.c. A communicator that is none gives 0, and the call itself reports it. */
int peers(int comm);
int degree(int comm, bool outgoing);
bool is_root(int comm, int root);

/* text.c */
#define OWNED __attribute__((cleanup(release)))
void *allocate(size_t size);
void release(void *variable);
char *c_text(const char *text, size_t length, bool keep_leading_blanks);
char *text_space(size_t length);
void return_text(char *text, size_t length, const char *from);
char **c_commands(const char *commands, size_t length, int count);
char **c_arguments(const char *arguments, size_t length);
char ***c_argument_lists(const char *lists, size_t length, int count);

static inline int within(int claimed, size_t length) { return claimed > 0 && (size_t)claimed > length ? (int)length : claimed; }

/* callbacks.c. The core copies a keyval's, as face.fortranState. */
struct callbacks {
    procedure *procedures[3];
    MPI_Aint state;
    bool default_integers;
    MPI_Aint *variable; /* where the program had the state */
};

struct callbacks *keep(const struct callbacks *callbacks);
bool copies_nothing(procedure *copy), duplicates(procedure *copy), converts(procedure *conversion);
MPI_Aint fortran_attribute(int keyval, void *value);

MPI_Comm_copy_attr_function copy_Comm;
MPI_Type_copy_attr_function copy_Type;
MPI_Win_copy_attr_function copy_Win;
MPI_Comm_delete_attr_function delete_Comm;
MPI_Type_delete_attr_function delete_Type;
MPI_Win_delete_attr_function delete_Win;
MPI_Grequest_query_function call_query_fn;
MPI_Grequest_free_function call_free_fn;
MPI_Grequest_cancel_function call_cancel_fn;
MPI_Datarep_conversion_function call_read_conversion_fn, call_write_conversion_fn;
MPI_Datarep_conversion_function_c call_read_conversion_fn_c, call_write_conversion_fn_c;
MPI_Datarep_extent_function call_dtype_file_extent_fn;

/* relays.c. Operators and error handlers have no state through which to find Fortran's. */
enum owner { FOR_Comm, FOR_File, FOR_Session, FOR_Win, FOR_Op };
procedure *c_handler(procedure *handler, enum owner owner);
static inline procedure *c_operator(procedure *operator) { return c_handler(operator, FOR_Op); }

#pragma GCC visibility pop

#endif
