/* What the OpenSHMEM test programs share. The tables of types are the specification's. */
#define _GNU_SOURCE
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(ok) ((ok) ? (void)0 : fail(__FILE__, __LINE__, __func__))

static inline void fail(const char *file, int line, const char *function) {
    fprintf(stderr, "%s:%d: %s failed at PE %d\n", file, line, function, shmem_my_pe());
    _Exit(1);
}

#define OLDER_TYPES(X) X(int, int) X(long, long) X(long long, longlong)
#define BITWISE_TYPES(X) \
    X(unsigned, uint) X(unsigned long, ulong) X(unsigned long long, ulonglong) X(int32_t, int32) X(int64_t, int64) X(uint32_t, uint32) X(uint64_t, uint64)
#define ATOMIC_TYPES(X) OLDER_TYPES(X) BITWISE_TYPES(X) X(size_t, size) X(ptrdiff_t, ptrdiff)
#define FLOAT_TYPES(X) X(float, float) X(double, double)
#define WAIT_TYPES(X) ATOMIC_TYPES(X) X(short, short) X(unsigned short, ushort)
#define INTEGER_TYPES(X) \
    WAIT_TYPES(X) X(char, char) X(signed char, schar) X(unsigned char, uchar) X(int8_t, int8) X(int16_t, int16) X(uint8_t, uint8) X(uint16_t, uint16)
#define STANDARD_TYPES(X) INTEGER_TYPES(X) FLOAT_TYPES(X) X(long double, longdouble)
#define COMPLEX_TYPES(X) X(float _Complex, complexf) X(double _Complex, complexd)
#define SIZES(X) X(uint8_t, 8) X(uint16_t, 16) X(uint32_t, 32) X(uint64_t, 64) X(__int128, 128)
