#include "workload/model/text/pairs.h"

#include "base/jsonfile.h"
#include "base/str.h"

/* Beyond any id. */
static const uint32_t FIRST_TEXT = UINT32_MAX - 1;
static const uint32_t SECOND_TEXT = UINT32_MAX;

static void read_items(const json_t *processor, im_encoded *items)
{
    const json_t *list = json_object_get(processor, "pair");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *text = json_object_get(json_array_get(list, i), "Sequence");
        const json_t *token = json_object_get(json_array_get(list, i), "SpecialToken");
        const json_t *ids =
            json_object_get(json_object_get(json_object_get(processor, "special_tokens"),
                                            im_json_text(token, "id", "")),
                            "ids");
        uint32_t segment = (uint32_t)im_json_int(text ? text : token, "type_id", 0);
        if (text) {
            im_encoded_add(
                items, im_str_equal(im_json_text(text, "id", NULL), "A") ? FIRST_TEXT : SECOND_TEXT,
                segment);
        }
        for (size_t k = 0; k < json_array_size(ids); k++) {
            im_encoded_add(items, (uint32_t)json_integer_value(json_array_get(ids, k)), segment);
        }
    }
}

/* RoBERTa has two separators in the middle, and one segment. */
static void read_separators(const json_t *processor, bool roberta, im_encoded *items)
{
    uint32_t start =
        (uint32_t)json_integer_value(json_array_get(json_object_get(processor, "cls"), 1));
    uint32_t end =
        (uint32_t)json_integer_value(json_array_get(json_object_get(processor, "sep"), 1));
    im_encoded_add(items, start, 0);
    im_encoded_add(items, FIRST_TEXT, 0);
    for (int i = 0; i <= roberta; i++) {
        im_encoded_add(items, end, 0);
    }
    im_encoded_add(items, SECOND_TEXT, !roberta);
    im_encoded_add(items, end, !roberta);
}

static void read_processor(const json_t *processor, im_encoded *items)
{
    const char *type = im_json_text(processor, "type", NULL);
    const json_t *parts = json_object_get(processor, "processors");
    if (im_str_equal(type, "BertProcessing") || im_str_equal(type, "RobertaProcessing")) {
        read_separators(processor, im_str_equal(type, "RobertaProcessing"), items);
    }
    read_items(processor, items);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        read_processor(json_array_get(parts, i), items);
    }
}

bool im_pair_template_read(const im_tokenizer_file *file, size_t max_length, im_pair_template *pair,
                           im_error *err)
{
    json_t *root = NULL;
    im_encoded *items = &pair->items;
    if (!file->encoding && !im_jsonfile_load(file->path, &root, err)) {
        return false;
    }
    read_processor(json_object_get(root, "post_processor"), items);
    json_decref(root);
    if (!items->count) {
        im_encoded_add(items, FIRST_TEXT, 0);
        im_encoded_add(items, SECOND_TEXT, 1);
    }
    size_t firsts = 0, seconds = 0;
    for (size_t i = 0; i < items->count; i++) {
        firsts += items->tokens[i].id == FIRST_TEXT;
        seconds += items->tokens[i].id == SECOND_TEXT;
        pair->segmented |= items->tokens[i].segment != 0;
    }
    if (firsts != 1 || seconds != 1) {
        return im_fail(err,
                       "%s: its template for pairs does not hold each text once; name one "
                       "--text-field",
                       file->path);
    }
    pair->room = max_length - IM_MIN(items->count - 2, max_length);
    return pair->room
        || im_fail(err,
                   "%zu is too few for the special tokens of a pair; raise "
                   "--max-length",
                   max_length);
}

/* Where both must be cut, the longer keeps the odd token; of equals, the second. */
static void share_room(size_t room, size_t *first, size_t *second)
{
    size_t *shorter = *first > *second ? second : first;
    size_t *longer = *first > *second ? first : second;
    if (*first + *second > room) {
        *shorter = IM_MIN(*shorter, room / 2);
        *longer = room - *shorter;
    }
}

bool im_pair_encode(const im_pair_template *pair, im_encoder *encoder, im_bytes first,
                    im_bytes second, im_encoded *row, im_error *err)
{
    im_encoded texts[2] = {{0}};
    bool ok = im_encoder_append(encoder, first, &texts[0], err)
           && im_encoder_append(encoder, second, &texts[1], err);
    share_room(pair->room, &texts[0].count, &texts[1].count);
    for (size_t i = 0; ok && i < pair->items.count; i++) {
        struct im_encoded_token item = pair->items.tokens[i];
        const im_encoded own =
            item.id >= FIRST_TEXT ? texts[item.id - FIRST_TEXT] : (im_encoded){&item, 1};
        for (size_t k = 0; k < own.count; k++) {
            im_encoded_add(row, own.tokens[k].id, item.segment);
        }
    }
    im_encoded_free(&texts[0]);
    im_encoded_free(&texts[1]);
    return ok;
}
