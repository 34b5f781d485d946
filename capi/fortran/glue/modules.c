/* The procedures that each ABI's module mpi has of its own: MPI_SIZEOF, and == and /= on handles. */
#include "glue.h"

static int same(const int *a, const int *b) { return *a == *b; }
static int other(const int *a, const int *b) { return *a != *b; }

#define SIZE(bytes) \
    __attribute__((unused)) static void size_##bytes(const void *x, int *size, int *ierror) { *size = bytes, *ierror = MPI_SUCCESS; }
SIZE(1) SIZE(2) SIZE(4) SIZE(8) SIZE(16) SIZE(32)

#if defined WEFT_ABI_MPICH

#define COMPARE(kind) ALIAS(__mpi_constants_MOD_##kind##eq, same); ALIAS(__mpi_constants_MOD_##kind##neq, other)
#define SIZEOF(type, bytes) \
    ALIAS(__mpi_sizeofs_MOD_mpi_sizeof_##type, size_##bytes); ALIAS(__mpi_sizeofs_MOD_mpi_sizeof_##type##v, size_##bytes)
SIZEOF(ch, 1); SIZEOF(ch1, 1); SIZEOF(l, 4); SIZEOF(l4, 4);
SIZEOF(i, 4); SIZEOF(i1, 1); SIZEOF(i2, 2); SIZEOF(i4, 4); SIZEOF(i8, 8);
SIZEOF(r, 4); SIZEOF(r4, 4); SIZEOF(r8, 8); SIZEOF(d, 8); SIZEOF(r16, 16);
SIZEOF(cx, 8); SIZEOF(cx8, 8); SIZEOF(cx16, 16); SIZEOF(cx32, 32);

#elif defined WEFT_ABI_OPENMPI

#define COMPARE(kind) ALIAS(__mpi_types_MOD_ompi_##kind##_op_eq, same); ALIAS(__mpi_types_MOD_ompi_##kind##_op_ne, other)
#define ONE(type, rank, bytes) ALIAS(mpi_sizeof_##type##_##rank##_, size_##bytes); ALIAS(pmpi_sizeof_##type##_##rank##_, size_##bytes)
#define FOUR(type, a, b, c, d, bytes) ONE(type, a, bytes); ONE(type, b, bytes); ONE(type, c, bytes); ONE(type, d, bytes)
#define SIZEOF(type, bytes)                                                \
    FOUR(type, scalar, r1, r2, r3, bytes); FOUR(type, r4, r5, r6, r7, bytes); \
    FOUR(type, r8, r9, r10, r11, bytes); FOUR(type, r12, r13, r14, r15, bytes)
SIZEOF(character, 1); SIZEOF(logical, 4);
SIZEOF(int8, 1); SIZEOF(int16, 2); SIZEOF(int32, 4); SIZEOF(int64, 8);
SIZEOF(real32, 4); SIZEOF(real64, 8); SIZEOF(real128, 16);
SIZEOF(complex32, 8); SIZEOF(complex64, 16); SIZEOF(complex128, 32);

#else

#define COMPARE(kind) ALIAS(weft_same_##kind##_, same); ALIAS(weft_other_##kind##_, other)

#endif

COMPARE(comm); COMPARE(datatype); COMPARE(errhandler); COMPARE(file); COMPARE(group); COMPARE(info);
COMPARE(message); COMPARE(op); COMPARE(request); COMPARE(session); COMPARE(win);
