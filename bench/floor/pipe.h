/* Bulk data: two copies through a ring, which overlap. */

/* Each element of a datatype is a byte, a double at some stride, or a particle. */
typedef struct { size_t count, stride; } Shape;
enum { PARTICLE = 40 };

static inline size_t travelling(Shape s) { return s.stride == PARTICLE ? PARTICLE : s.stride == 1 ? 1 : 8; }

/* Particles travel with their padding, which only the receiver must leave alone. */
static inline void pack_into(void *to, const void *from, size_t n, Shape s) {
    static LINE uint64_t bounce[RING / 8];
    if (travelling(s) == s.stride) return copy(to, from, n * s.stride);
    uint64_t *packed = way.bounce ? bounce : to;
#pragma GCC unroll 8
    for (size_t k = 0; k < n; k++) packed[k] = *(const uint64_t *)(from + k * s.stride);
    if (way.bounce) copy(to, bounce, n * 8);
}

static inline void unpack_from(void *to, const void *from, size_t n, Shape s) {
    static LINE char bounce[RING];
    if (s.stride == 1) return copy(to, from, n);
    if (way.bounce) copy(bounce, from, n * travelling(s)), from = bounce;
    size_t k = 0;
    if (s.stride != PARTICLE) {
#pragma GCC unroll 8
        for (; k < n; k++) *(uint64_t *)(to + k * s.stride) = ((const uint64_t *)from)[k];
        return;
    }
#ifdef __AVX512BW__
    const __uint128_t one = 0x1ffffff0f, fields = one | one << 40 | one << 80;
    for (; k + 8 <= n; k += 8, to += 320, from += 320)
        for (int at = 0; at < 320; at += 64)
            _mm512_mask_storeu_epi8(to + at, fields >> at % PARTICLE, _mm512_loadu_si512(from + at));
#endif
    for (; k < n; k++, to += PARTICLE, from += PARTICLE) memcpy(to, from, 4), memcpy(to + 8, from + 8, 25);
}

/* A rank's place in a pipe. */
typedef struct { uint64_t next, room; } Cursor;

/* Ranks that share a core hand over more at a time. */
static inline size_t piece_bytes(void) { return crowded() ? 8 * way.piece : way.piece; }
static inline size_t per_piece(Shape s) { return piece_bytes() / travelling(s) & ~7ul; }
static inline void *piece_of(Pipe *p, uint64_t n) { return p->ring + (n & (way.pieces - 1)) * piece_bytes(); }
static inline Count *flag_of(Pipe *p, uint64_t n) { return &p->written[n & (way.pieces - 1)].count; }

/* The readers are the ranks from first to last, but for the writer. */
static inline void pour(Pipe *p, Cursor *c, const void *from, Shape s, int first, int last) {
    for (size_t done = 0, n, most = per_piece(s); done < s.count; done += n, c->next++) {
        if (c->next >= c->room + way.pieces) {
            c->room = c->next;
            for (int r = first; r <= last; r++)
                if (r != me) await(&p->taken[r].count, c->next + 1 - way.pieces), c->room = least(c->room, peek(&p->taken[r].count));
        }
        pack_into(piece_of(p, c->next), from + done * s.stride, n = least(most, s.count - done), s);
        publish(flag_of(p, c->next), c->next + 1);
    }
}

static inline void drain(Pipe *p, Cursor *c, void *to, Shape s) {
    for (size_t done = 0, n, most = per_piece(s); done < s.count; done += n) {
        await(flag_of(p, c->next), c->next + 1);
        unpack_from(to + done * s.stride, piece_of(p, c->next), n = least(most, s.count - done), s);
        publish(&p->taken[me].count, ++c->next);
    }
}
