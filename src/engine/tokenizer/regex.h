/* The patterns of a tokenizer.json, matched by PCRE2. They are written for Oniguruma, so only
 * syntax that is known to mean the same in both is accepted. */
#pragma once

#include "base/json.h"
#include "engine/tokenizer/loading.h"
#include "engine/tokenizer/scratch.h"

typedef struct im_regex im_regex;

/* From {"Regex": ...} or {"String": ...}. */
bool im_regex_open(const json_t *pattern, im_regex **regex, im_loading *loading);
void im_regex_close(im_regex *regex);

/* A walk over the matches in a text of UTF-8. Zero the rest to begin. */
typedef struct {
    im_bytes text;
    size_t start, end; /* of the match */
    bool found;
} im_matches;

/* Goes to the next match, or clears `found` if there is none. It fails when PCRE2 gives up. */
bool im_regex_next(im_regex *regex, im_matches *matches, im_error *err);
/* Adds the text with `content` for each match. It stops once `out` is longer than the limit. */
bool im_regex_replace(im_regex *regex, im_bytes text, im_bytes content, size_t limit,
                      im_scratch *out, im_error *err);

/* The bytes of a JSON string, which may hold NULs; none for another value. */
static inline im_bytes im_json_bytes(const json_t *string)
{
    const char *text = json_string_value(string);
    return (im_bytes){(const uint8_t *)(text ? text : ""), json_string_length(string)};
}
