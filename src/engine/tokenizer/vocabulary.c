#include "engine/tokenizer/vocabulary.h"

void im_vocabulary_end_entry(im_vocabulary *vocabulary, uint32_t id)
{
    im_scratch_room(&vocabulary->text, 0); /* even an empty token has an address */
    size_t count = vocabulary->count++;
    if ((count & (count - 1)) == 0) {
        vocabulary->entries =
            im_array_grow(vocabulary->entries, count, sizeof(im_vocabulary_entry));
    }
    vocabulary->entries[count] = (im_vocabulary_entry){
        (uint32_t)vocabulary->listed, (uint32_t)(vocabulary->text.size - vocabulary->listed), id};
    vocabulary->listed = vocabulary->text.size;
    vocabulary->id_limit = IM_MAX(vocabulary->id_limit, (size_t)id + 1);
}

void im_vocabulary_add(im_vocabulary *vocabulary, im_bytes token, uint32_t id)
{
    im_scratch_add(&vocabulary->text, token.data, token.size);
    im_vocabulary_end_entry(vocabulary, id);
}

static uint32_t *slot_of(const im_vocabulary *vocabulary, im_bytes token)
{
    for (size_t at = im_bytes_hash(token);; at++) {
        uint32_t *slot = &vocabulary->slots[at & vocabulary->slot_mask];
        if (!*slot || im_bytes_same(im_vocabulary_token(vocabulary, *slot - 1), token)) {
            return slot;
        }
    }
}

void im_vocabulary_index(im_vocabulary *vocabulary)
{
    size_t slots = 16;
    while (slots < 3 * vocabulary->count) {
        slots *= 2;
    }
    free(vocabulary->slots);
    vocabulary->slots = im_alloc(slots, sizeof(uint32_t));
    vocabulary->slot_mask = slots - 1;
    vocabulary->distinct = 0;
    for (size_t i = 0; i < vocabulary->count; i++) {
        uint32_t *slot = slot_of(vocabulary, im_vocabulary_token(vocabulary, i));
        vocabulary->distinct += !*slot;
        *slot = (uint32_t)i + 1;
    }
}

uint32_t im_vocabulary_find(const im_vocabulary *vocabulary, im_bytes token)
{
    uint32_t number = vocabulary->distinct ? *slot_of(vocabulary, token) : 0;
    return number ? vocabulary->entries[number - 1].id : IM_NO_ID;
}

void im_vocabulary_free(im_vocabulary *vocabulary)
{
    im_scratch_free(&vocabulary->text);
    free(vocabulary->entries);
    free(vocabulary->slots);
    *vocabulary = (im_vocabulary){0};
}
