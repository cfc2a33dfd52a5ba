/* Turns pieces into ids, a batch at a time, and remembers recent ones in a cache of bounded size so
 * that the subword model sees only those that are new. */
#pragma once

#include "engine/tokenizer/lookup.h"
#include "engine/tokenizer/subwords.h"

enum {
    IM_PIECE_QUEUE = 2048,
};

typedef struct {
    im_subwords model;
    im_scratch ids; /* the output */
    /* Pieces that wait for a batch to fill, end to end. */
    im_scratch queue;
    uint32_t queue_bounds[IM_PIECE_QUEUE + 1];
    size_t queued;
    struct im_piece_cache *cache;
} im_pieces;

/* Makes the cache, in a size that suits the vocabulary. The caller sets the model. */
void im_pieces_init(im_pieces *pieces, size_t vocabulary_size, im_simd tier);
/* Closes the model too. */
void im_pieces_free(im_pieces *pieces);

/* Tells the cache that each token, as a piece, gives its id; those with IM_NO_ID are left out. */
void im_pieces_foresee(im_pieces *pieces, const im_vocabulary *tokens);

/* Encodes the queue. */
void im_pieces_flush(im_pieces *pieces);
/* Adds up to a batch of pieces. Their text may be read as far as `readable`. */
void im_pieces_add_list(im_pieces *pieces, im_piece_list list, const uint8_t *readable);

static inline void im_pieces_add(im_pieces *pieces, im_bytes piece, const uint8_t *readable)
{
    uint8_t *room = im_scratch_room(&pieces->queue, piece.size);
    if (piece.size <= 32 && readable - piece.data >= 32) {
        memcpy(room, piece.data, 32);
    } else {
        memcpy(room, piece.data, piece.size);
    }
    pieces->queue.size += piece.size;
    pieces->queue_bounds[++pieces->queued] = (uint32_t)pieces->queue.size;
    if (pieces->queued == IM_PIECE_QUEUE) {
        im_pieces_flush(pieces);
    }
}
