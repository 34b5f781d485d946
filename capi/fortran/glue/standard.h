/* Fortran over the standard ABI. */
#include "../../front/entries_generated.h"

#define WITH_MODULES

/* A handle's low half is Fortran's, on the processors that Weft runs on. */
#define C_HANDLE(kind, number) ((MPI_##kind)(uintptr_t)(uint32_t)(number))
#define FORTRAN_HANDLE(kind, handle) ((int)(uintptr_t)(handle))
#define NEEDS_RELAY(owner) false
#define c_keyval(number) (number)

#define BLOCKS                                                                                                    \
    weft_bottom_[1], weft_in_place_[1], weft_buffer_automatic_[1], weft_status_ignore_[8], weft_statuses_ignore_[8], \
        weft_errcodes_ignore_[1], weft_unweighted_[1], weft_weights_empty_[1], weft_argv_null_[1], weft_argvs_null_[1]
extern __attribute__((visibility("default"))) int BLOCKS;

#define F_BOTTOM weft_bottom_
#define F_IN_PLACE weft_in_place_
#define F_AUTOMATIC weft_buffer_automatic_
#define F_STATUS_IGNORE weft_status_ignore_
#define F_STATUSES_IGNORE weft_statuses_ignore_
#define F_ERRCODES_IGNORE weft_errcodes_ignore_
#define F_UNWEIGHTED weft_unweighted_
#define F_WEIGHTS_EMPTY weft_weights_empty_
#define F_ARGV_NULL (char *)weft_argv_null_
#define F_ARGVS_NULL (char *)weft_argvs_null_

/* gfortran's descriptor, since version 8. Its mirror is in face/sections.go. */
struct array {
    void *base;
    ptrdiff_t offset;
    size_t element;
    int32_t version;
    int8_t rank, type;
    int16_t attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

/* It may take an odd but contiguous section for scattered, which only costs time. */
static inline bool scattered(const struct array *array) {
    ptrdiff_t dense = 1;
    for (int i = 0; i < array->rank; i++) {
        if (array->dimensions[i].stride != dense) return true;
        dense *= array->dimensions[i].upper - array->dimensions[i].lower + 1;
    }
    return array->rank && (size_t)array->span > array->element;
}

/* gfortran's CFI_cdesc_t, since version 9. */
struct c_array {
    void *base;
    size_t element;
    int32_t version;
    int8_t rank, attribute;
    int16_t type;
    struct {
        ptrdiff_t lower, extent, step;
    } dimensions[];
};

static inline bool c_scattered(const struct c_array *array) {
    ptrdiff_t dense = array->element;
    for (int i = 0; i < array->rank; dense *= array->dimensions[i++].extent)
        if (array->dimensions[i].step != dense) return true;
    return false;
}

/* Strides count spans, which are the elements of the array that the section is of. */
static inline struct array *describe(struct array *array, const struct c_array *from) {
    ptrdiff_t span = from->element, stride = 1;
    bool gaps = c_scattered(from) && span;
    if (gaps) span = 0;
    for (int i = 0; gaps && i < from->rank; i++)
        for (ptrdiff_t rest, step = labs(from->dimensions[i].step); step; span = step, step = rest) rest = span % step;
    *array = (struct array){.base = from->base, .element = from->element, .rank = from->rank, .span = span};
    for (int i = 0; i < from->rank; stride *= from->dimensions[i++].extent) {
        array->dimensions[i].stride = gaps && span ? from->dimensions[i].step / span : stride;
        array->dimensions[i].lower = 1;
        array->dimensions[i].upper = from->dimensions[i].extent;
        array->offset -= array->dimensions[i].stride;
    }
    return array;
}
#define DESCRIBED(from) describe(__builtin_alloca(sizeof(struct array) + (size_t)from->rank * sizeof *from->dimensions), from)

#define LISTED(...) {__VA_ARGS__}
#define WITH_SECTIONS(name, roles, arrays, ...) \
    weft_fortran_call(ENTRY_##name, (uintptr_t[]){__VA_ARGS__}, &(struct weft_sections){roles, LISTED arrays})
