#include "engine/tokenizer/splitter.h"

#include "engine/tokenizer/utf8.h"

_Static_assert((int)IM_SCAN_WINDOW <= (int)IM_PIECE_BATCH, "a scan's pieces make one batch");

typedef struct {
    im_splitter *splitter;
    im_pieces *pieces;
    const uint8_t *readable; /* the end of the text that the pieces lie in */
    bool is_first;
    im_error *err;
} splitting;

static bool run_step(const splitting *s, size_t number, im_bytes text);

/* Hands a piece of step `number` to the next one, or to the model. */
IM_ALWAYS_INLINE bool pass_on(const splitting *s, size_t number, im_bytes piece)
{
    if (piece.size == 0) {
        return true;
    }
    if (number + 1 < s->splitter->count) {
        return run_step(s, number + 1, piece);
    }
    im_pieces_add(s->pieces, piece, s->readable);
    return true;
}

static bool split_by_scan(const splitting *s, size_t number, im_bytes text)
{
    const im_split_step *step = &s->splitter->steps[number];
    im_cuts *cuts = step->cuts;
    bool ok = true;
    for (; ok && text.size; text = (im_bytes){text.data + cuts->used, text.size - cuts->used}) {
        im_scan(&step->scanner, text, cuts);
        if (number + 1 == s->splitter->count) {
            im_piece_list list = {text.data, cuts->starts, cuts->ends, cuts->count};
            im_pieces_add_list(s->pieces, list, s->readable);
            continue;
        }
        for (size_t i = 0; ok && i < cuts->count; i++) {
            ok = run_step(s, number + 1,
                          im_bytes_between(text.data + cuts->starts[i], text.data + cuts->ends[i]));
        }
    }
    return ok;
}

/* The text is a row of spans, matches and the gaps between them, which some behaviours join. */
typedef struct {
    im_bytes piece; /* the spans that have been joined so far */
    bool matched;   /* whether the last of them counts as a match */
} joining;

static bool add_span(const splitting *s, size_t number, joining *j, size_t size, bool matched)
{
    im_match_behavior behavior = s->splitter->steps[number].behavior;
    bool joins = (behavior == IM_MATCH_CONTIGUOUS && matched == j->matched)
              || (behavior == IM_MATCH_WITH_PREVIOUS && matched && !j->matched)
              || (behavior == IM_MATCH_WITH_NEXT && !matched && j->matched);
    bool ok = true;
    if (!joins) {
        ok = (behavior == IM_MATCH_REMOVED && j->matched) || pass_on(s, number, j->piece);
        j->piece = (im_bytes){j->piece.data + j->piece.size, 0};
    }
    j->piece.size += size;
    j->matched = matched;
    return ok;
}

static bool split_by_regex(const splitting *s, size_t number, im_bytes text)
{
    const im_split_step *step = &s->splitter->steps[number];
    im_matches matches = {.text = text};
    joining j = {{text.data, 0}, false};
    bool ok = true;
    do {
        size_t done = matches.end;
        ok = im_regex_next(step->regex, &matches, s->err);
        size_t gap = (matches.found ? matches.start : text.size) - done;
        ok = ok && (gap == 0 || add_span(s, number, &j, gap, step->invert))
          && (!matches.found
              || add_span(s, number, &j, matches.end - matches.start, !step->invert));
    } while (ok && matches.found);
    return ok && ((step->behavior == IM_MATCH_REMOVED && j.matched) || pass_on(s, number, j.piece));
}

static bool split_words(const splitting *s, size_t number, im_bytes text)
{
    const uint8_t *classes = s->splitter->steps[number].scanner.classes;
    const uint8_t *start = text.data;
    const uint8_t *end = start + text.size;
    uint8_t before = IM_WORD_JOINS;
    bool ok = true;
    for (const uint8_t *at = start, *next = start; ok && at < end; at = next) {
        uint8_t class = classes[im_utf8_next(&next)];
        if (class & IM_WORD_STARTS && !(before & IM_WORD_JOINS)) {
            ok = pass_on(s, number, im_bytes_between(start, at));
            start = at;
        }
        before = class;
    }
    return ok && pass_on(s, number, im_bytes_between(start, end));
}

static bool add_leading_space(const splitting *s, size_t number, im_bytes text)
{
    bool marked = !s->is_first || im_utf8_peek(text.data) == s->splitter->metaspace.mark;
    if (text.data[0] == ' ' || (s->splitter->marks_first && marked)) {
        return pass_on(s, number, text);
    }
    im_scratch *buffer = &s->splitter->steps[number].buffer;
    buffer->size = 0;
    im_scratch_add(buffer, " ", 1);
    im_scratch_add(buffer, text.data, text.size);
    splitting inner = *s;
    inner.readable = buffer->data + buffer->size;
    return pass_on(&inner, number, im_bytes_between(buffer->data, inner.readable));
}

static bool run_step(const splitting *s, size_t number, im_bytes text)
{
    switch (s->splitter->steps[number].kind) {
    case IM_SPLIT_SCAN: return split_by_scan(s, number, text);
    case IM_SPLIT_REGEX: return split_by_regex(s, number, text);
    case IM_SPLIT_WORDS: return split_words(s, number, text);
    default: return add_leading_space(s, number, text);
    }
}

bool im_splitter_run(im_splitter *splitter, im_bytes text, bool is_first, im_pieces *pieces,
                     im_error *err)
{
    splitting s = {splitter, pieces, text.data + text.size, is_first, err};
    return text.size == 0 || (splitter->count ? run_step(&s, 0, text) : pass_on(&s, 0, text));
}
