/* Making, decoding and packing datatypes. */
#include "check.h"

/* Checks that a type picks out these elements of an array of int, and frees it. */
static void picks(MPI_Datatype type, int n, const int *expected) {
    int from[64], packed[64], position = 0, bound;
    for (int i = 0; i < 64; i++) from[i] = i;
    MPI_Type_commit(&type);
    MPI_Pack_size(1, type, WORLD, &bound);
    MPI_Pack(from, 1, type, packed, sizeof packed, &position, WORLD);
    CHECK(position == n * (int)sizeof(int) && position <= bound && !memcmp(packed, expected, position));
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
}

#define INTS(...) ((int[]){__VA_ARGS__})
#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})
#define PICKS(expected, constructor, ...) (constructor(__VA_ARGS__, &t), picks(t, LENGTH(expected), expected))

CASE(constructors) {
    MPI_Datatype t, two[] = {MPI_INT, MPI_2INT};
    int run[] = {0, 1, 2}, strided[] = {0, 1, 3, 4}, uneven[] = {5, 1, 2}, square[] = {5, 6, 9, 10}, dealt[] = {1, 3, 5};
    PICKS(run, MPI_Type_contiguous, 3, MPI_INT);
    PICKS(run, MPI_Type_contiguous_c, 3, MPI_INT);
    PICKS(strided, MPI_Type_vector, 2, 2, 3, MPI_INT);
    PICKS(strided, MPI_Type_vector_c, 2, 2, 3, MPI_INT);
    PICKS(strided, MPI_Type_create_hvector, 2, 2, 12, MPI_INT);
    PICKS(strided, MPI_Type_create_hvector_c, 2, 2, 12, MPI_INT);
    PICKS(strided, MPI_Type_create_indexed_block, 2, 2, INTS(0, 3), MPI_INT);
    PICKS(strided, MPI_Type_create_indexed_block_c, 2, 2, COUNTS(0, 3), MPI_INT);
    PICKS(strided, MPI_Type_create_hindexed_block, 2, 2, AINTS(0, 12), MPI_INT);
    PICKS(strided, MPI_Type_create_hindexed_block_c, 2, 2, COUNTS(0, 12), MPI_INT);
    PICKS(uneven, MPI_Type_indexed, 2, INTS(1, 2), INTS(5, 1), MPI_INT);
    PICKS(uneven, MPI_Type_indexed_c, 2, COUNTS(1, 2), COUNTS(5, 1), MPI_INT);
    PICKS(uneven, MPI_Type_create_hindexed, 2, INTS(1, 2), AINTS(20, 4), MPI_INT);
    PICKS(uneven, MPI_Type_create_hindexed_c, 2, COUNTS(1, 2), COUNTS(20, 4), MPI_INT);
    PICKS(uneven, MPI_Type_create_struct, 2, INTS(1, 1), AINTS(20, 4), two);
    PICKS(uneven, MPI_Type_create_struct_c, 2, COUNTS(1, 1), COUNTS(20, 4), two);
    PICKS(square, MPI_Type_create_subarray, 2, INTS(3, 4), INTS(2, 2), INTS(1, 1), MPI_ORDER_C, MPI_INT);
    PICKS(square, MPI_Type_create_subarray_c, 2, COUNTS(4, 3), COUNTS(2, 2), COUNTS(1, 1), MPI_ORDER_FORTRAN, MPI_INT);
    PICKS(dealt, MPI_Type_create_darray, 2, 1, 1, INTS(6), INTS(MPI_DISTRIBUTE_CYCLIC), INTS(1), INTS(2), MPI_ORDER_C, MPI_INT);
    PICKS(dealt, MPI_Type_create_darray_c, 2, 1, 1, COUNTS(6), INTS(MPI_DISTRIBUTE_CYCLIC), INTS(1), INTS(2), MPI_ORDER_C, MPI_INT);
}

CASE(sizes_beyond_int) {
    MPI_Datatype huge, t;
    MPI_Count large, lower, big = 3LL << 32;
    MPI_Aint aint_lower, extent;
    int small;
    MPI_Type_contiguous_c(big, MPI_BYTE, &huge);
    MPI_Type_create_resized_c(huge, -8, 2 * big, &t);
    MPI_Type_size(t, &small);
    CHECK(small == MPI_UNDEFINED);
    MPI_Pack_size(1, t, WORLD, &small);
    CHECK(small == MPI_UNDEFINED);
    CHECK(!MPI_Pack_size_c(2, t, WORLD, &large) && large == 2 * big);
    CHECK(!MPI_Type_size_c(t, &large) && large == big);
    CHECK(!MPI_Type_size_x(huge, &large) && large == big);
    CHECK(!MPI_Type_get_extent(t, &aint_lower, &extent) && aint_lower == -8 && extent == 2 * big);
    CHECK(!MPI_Type_get_true_extent(t, &aint_lower, &extent) && aint_lower == 0 && extent == big);
    CHECK(!MPI_Type_get_extent_c(t, &lower, &large) && lower == -8 && large == 2 * big);
    CHECK(!MPI_Type_get_true_extent_c(t, &lower, &large) && lower == 0 && large == big);
    CHECK(!MPI_Type_get_extent_x(t, &lower, &large) && lower == -8 && large == 2 * big);
    CHECK(!MPI_Type_get_true_extent_x(t, &lower, &large) && lower == 0 && large == big);
}

CASE(contents_outlive_handles) {
    MPI_Datatype inner, outer, found;
    MPI_Count n[4], counts[3];
    MPI_Aint addresses[2];
    int small[3], combiner;
    MPI_Type_vector_c(2, 3, 1LL << 33, MPI_INT, &inner);
    MPI_Type_create_resized(inner, 4, 8, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_envelope(outer, &small[0], &small[1], &small[2], &combiner);
    CHECK(combiner == MPI_COMBINER_RESIZED && small[0] == 0 && small[1] == 2 && small[2] == 1);
    MPI_Type_get_contents(outer, 0, 2, 1, NULL, addresses, &inner);
    CHECK(addresses[0] == 4 && addresses[1] == 8);
    MPI_Type_get_envelope_c(inner, &n[0], &n[1], &n[2], &n[3], &combiner);
    CHECK(combiner == MPI_COMBINER_VECTOR && n[0] == 0 && n[2] == 3 && n[3] == 1);
    MPI_Type_get_contents_c(inner, 0, 0, 3, 1, NULL, NULL, counts, &found);
    CHECK(counts[2] == 1LL << 33 && found == MPI_INT);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(MPI_Type_get_envelope(inner, &small[0], &small[1], &small[2], &combiner) == MPI_ERR_TYPE);
    CHECK(MPI_Type_get_contents_c(inner, 0, 0, 2, 1, NULL, NULL, counts, &found) == MPI_ERR_ARG);
}

CASE(library_types) {
    MPI_Datatype a, b, parts[2];
    int bytes;
    MPI_Type_create_f90_real(12, 100, &a);
    MPI_Type_create_f90_real(12, 100, &b);
    CHECK(a == b && !MPI_Type_size(a, &bytes) && bytes == 8);
    CHECK(!MPI_Type_create_f90_complex(12, 100, &a) && !MPI_Type_size(a, &bytes) && bytes == 16);
    CHECK(!MPI_Type_create_f90_integer(4, &a) && !MPI_Type_size(a, &bytes) && bytes == 2);
    CHECK(!MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 8, &a) && a == MPI_INTEGER8);
    CHECK(!MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &a) && a == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_FLOAT, MPI_INT64_T, &a);
    MPI_Type_get_contents(a, 0, 0, 2, NULL, NULL, parts);
    CHECK(parts[0] == MPI_FLOAT && parts[1] == MPI_INT64_T && MPI_Type_fromint(MPI_Type_toint(a)) == a);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(MPI_Type_free(&a) == MPI_ERR_TYPE);
}

CASE(packing) {
    int value = 0x01020304, back = 0, position = 0;
    unsigned char packed[8];
    MPI_Aint at = 0, bytes;
    MPI_Count large = 0;
    MPI_Pack_c(&value, 1, MPI_INT, packed, sizeof packed, &large, WORLD);
    CHECK(!MPI_Unpack(packed, large, &position, &back, 1, MPI_INT, WORLD) && back == value && position == 4);
    back = large = 0;
    CHECK(!MPI_Unpack_c(packed, 4, &large, &back, 1, MPI_INT, WORLD) && back == value && large == 4);
    MPI_Pack_external("external32", &value, 1, MPI_INT, packed, sizeof packed, &at);
    MPI_Pack_external_c("external32", &value, 1, MPI_INT, packed, sizeof packed, &large);
    CHECK(!memcmp(packed, "\1\2\3\4\1\2\3\4", 8));
    back = large = 0;
    CHECK(!MPI_Unpack_external("external32", packed, 8, &at, &back, 1, MPI_INT) && back == value && at == 8);
    back = 0;
    CHECK(!MPI_Unpack_external_c("external32", packed, 8, &large, &back, 1, MPI_INT) && back == value);
    CHECK(!MPI_Pack_external_size("external32", 3, MPI_LONG, &bytes) && bytes == 12);
    CHECK(!MPI_Pack_external_size_c("external32", 3, MPI_DOUBLE, &large) && large == 24);
    MPI_Get_address(packed, &at);
    CHECK(MPI_Aint_add(at, 3) == (MPI_Aint)&packed[3] && MPI_Aint_diff(at, at + 5) == -5);
}
