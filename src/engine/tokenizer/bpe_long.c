#include "engine/tokenizer/bpe_long.h"

typedef struct {
    uint32_t id;
    uint32_t rank; /* of this symbol with the next; a heap entry with another rank is stale */
    uint32_t before, after;
} symbol;

typedef struct {
    const im_bpe *bpe;
    symbol *symbols; /* the first and the last are no symbols */
    uint64_t *heap;  /* ranks above positions */
    size_t waiting;
} merging;

static void sift_up(uint64_t *heap, size_t at, uint64_t entry)
{
    for (; at && heap[(at - 1) / 2] > entry; at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = entry;
}

static uint64_t pop(merging *m)
{
    uint64_t *heap = m->heap;
    uint64_t least = heap[0];
    size_t count = --m->waiting;
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += heap[child + 1] < heap[child];
        if (child == count) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    sift_up(heap, at, heap[count]);
    return least;
}

static void rank_pair(merging *m, uint32_t at)
{
    symbol *left = &m->symbols[at];
    left->rank = im_pairs_rank(&m->bpe->pairs, im_pair(left->id, m->symbols[left->after].id));
    if (left->rank != IM_NO_ID) {
        sift_up(m->heap, m->waiting++, (uint64_t)left->rank << 32 | at);
    }
}

static void merge_at(merging *m, uint32_t at)
{
    symbol *left = &m->symbols[at];
    symbol *right = &m->symbols[left->after];
    left->id = im_bpe_merged_id(m->bpe, left->rank);
    left->after = right->after;
    m->symbols[right->after].before = at;
    right->rank = IM_NO_ID;
    rank_pair(m, left->before);
    rank_pair(m, at);
}

/* The symbols are `first_ids`, or with a piece, the entries of that table for its bytes. */
IM_ALWAYS_INLINE void merge(const im_bpe *bpe, const uint32_t *first_ids, const uint8_t *piece,
                            size_t count, im_scratch *work, im_scratch *ids)
{
    /* A merge takes one entry from the heap and adds two at most. */
    size_t cells = count + 2;
    symbol *symbols = im_scratch_room(work, cells * (sizeof(symbol) + 2 * sizeof(uint64_t)));
    merging m = {bpe, symbols, (uint64_t *)(symbols + cells), 0};
    uint32_t end = 1;
    symbols[0] = (symbol){IM_NO_ID, IM_NO_ID, 0, 1};
    for (size_t i = 0; i < count; i++) {
        symbols[end] = (symbol){first_ids[piece ? piece[i] : i], IM_NO_ID, end - 1, end + 1};
        end += symbols[end].id != IM_NO_ID;
    }
    symbols[end] = (symbol){IM_NO_ID, IM_NO_ID, end - 1, end};
    for (uint32_t at = 1; at < end; at++) {
        rank_pair(&m, at);
    }
    while (m.waiting) {
        uint64_t next = pop(&m);
        if (symbols[(uint32_t)next].rank == next >> 32) {
            merge_at(&m, (uint32_t)next);
        }
    }
    for (uint32_t at = 1; at < end; at = symbols[at].after) {
        im_scratch_add_id(ids, symbols[at].id);
    }
}

void im_bpe_merge_long(const im_bpe *bpe, im_bytes piece, im_scratch *work, im_scratch *ids)
{
    merge(bpe, bpe->byte_ids, piece.data, piece.size, work, ids);
}

void im_bpe_merge_ids(const im_bpe *bpe, const uint32_t *symbols, size_t count, im_scratch *work,
                      im_scratch *ids)
{
    merge(bpe, symbols, NULL, count, work, ids);
}
