/* Turns pieces into ids, a batch at a time, and remembers recent ones in a cache of bounded size so
 * that the subword model sees only those that are new. */
#pragma once

#include "tokenizer/subwords.h"

enum {
    IM_PIECE_BATCH = 2048,
    IM_PIECE_OVERREAD = 16 /* bytes read from a piece's start, however short it is */
};

typedef struct {
    im_subwords model;
    im_scratch ids; /* the output */
    /* Pieces that wait for a batch to fill, end to end. */
    im_scratch queue;
    uint32_t queue_bounds[IM_PIECE_BATCH + 1];
    size_t queued;
    struct im_piece_cache *cache;
} im_pieces;

/* Makes the cache, in a size that suits the vocabulary. The caller sets the model. */
void im_pieces_init(im_pieces *pieces, size_t vocabulary_size);
/* Closes the model too. */
void im_pieces_free(im_pieces *pieces);

/* Tells the cache beforehand that a piece is one token. The piece can be overread. Those that are
 * given last are the last to be evicted. */
void im_pieces_foresee(im_pieces *pieces, im_bytes piece, uint32_t id);

/* Encodes the queue. */
void im_pieces_flush(im_pieces *pieces);
/* Adds up to a batch of pieces, of which number i is the text from bounds[i] to bounds[i + 1], and
 * the first bound is zero. No piece is ever empty. */
void im_pieces_add_all(im_pieces *pieces, im_bytes text, const uint32_t *bounds, size_t count);

/* Ends a piece that the caller has added to the queue. */
static inline void im_pieces_end_piece(im_pieces *pieces)
{
    pieces->queue_bounds[++pieces->queued] = (uint32_t)pieces->queue.size;
    if (pieces->queued >= IM_PIECE_BATCH / 4) {
        im_pieces_flush(pieces);
    }
}

/* Adds bytes to the queue; whatever lies between them and `readable` may be read. */
static inline void im_pieces_copy(im_pieces *pieces, im_bytes bytes, const uint8_t *readable)
{
    uint8_t *room = im_scratch_room(&pieces->queue, bytes.size);
    if (bytes.size <= 32 && readable - bytes.data >= 32) {
        memcpy(room, bytes.data, 32);
    } else {
        memcpy(room, bytes.data, bytes.size);
    }
    pieces->queue.size += bytes.size;
}
