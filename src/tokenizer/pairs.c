#include "tokenizer/pairs.h"

#include "base/random.h"

#define EMPTY UINT64_MAX

enum {
    MOST_EVICTIONS = 200
};

static size_t slot_count(const im_pairs *pairs)
{
    return (size_t)1 << (64 - pairs->shift);
}

static void make_table(im_pairs *pairs, size_t expected, uint64_t seed)
{
    im_random random = {seed};
    *pairs = (im_pairs){.shift = 60};
    pairs->factors[0] = im_random_next(&random) | 1;
    pairs->factors[1] = im_random_next(&random) | 1;
    /* Cuckoo hashing with two places works until the table is half full. */
    while (2 * slot_count(pairs) < 5 * expected) {
        pairs->shift--;
    }
    size_t bytes = slot_count(pairs) * sizeof(uint64_t);
    pairs->slots = memset(im_scratch_alloc(bytes), 0xFF, bytes);
}

void im_pairs_init(im_pairs *pairs, size_t expected)
{
    make_table(pairs, expected, 0);
}

/* Returns the entry that is left without a place, or EMPTY. */
static uint64_t settle(im_pairs *pairs, uint64_t entry)
{
    uint64_t *place = im_pairs_place(pairs, entry, 0);
    uint64_t *other = im_pairs_place(pairs, entry, 1);
    place = *place == EMPTY ? place : other;
    for (int i = 0; i < MOST_EVICTIONS; i++) {
        uint64_t evicted = *place;
        *place = entry;
        entry = evicted;
        if (entry == EMPTY) {
            break;
        }
        place = im_pairs_place(pairs, entry, place == im_pairs_place(pairs, entry, 0));
    }
    return entry;
}

/* Tries other hash functions, in ever larger tables, until everything has a place. */
static void rebuild(im_pairs *pairs, uint64_t homeless)
{
    im_pairs old = *pairs;
    size_t expected = IM_MAX(old.count, slot_count(&old) / 3);
    for (uint64_t left = homeless; left != EMPTY; expected += expected / 8 + 1) {
        make_table(pairs, expected, pairs->factors[0]);
        left = settle(pairs, homeless);
        for (size_t i = 0; left == EMPTY && i < slot_count(&old); i++) {
            left = old.slots[i] == EMPTY ? EMPTY : settle(pairs, old.slots[i]);
        }
        if (left != EMPTY) {
            im_pairs_free(pairs);
        }
    }
    pairs->count = old.count;
    im_pairs_free(&old);
}

void im_pairs_set(im_pairs *pairs, uint32_t left, uint32_t right, uint32_t rank)
{
    uint64_t key = im_pairs_key(left, right);
    for (int which = 0; which < 2; which++) {
        uint64_t *place = im_pairs_place(pairs, key, which);
        if ((*place ^ key) <= IM_NO_ID) {
            *place = key | rank;
            return;
        }
    }
    pairs->count++;
    uint64_t homeless = settle(pairs, key | rank);
    if (homeless != EMPTY) {
        rebuild(pairs, homeless);
    }
}

void im_pairs_free(im_pairs *pairs)
{
    free(pairs->slots);
    pairs->slots = NULL;
}
