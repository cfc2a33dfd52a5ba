#include "tokenizer/splitter.h"

#include "tokenizer/utf8.h"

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
    im_pieces_copy(s->pieces, piece, s->readable);
    im_pieces_end_piece(s->pieces);
    return true;
}

__attribute__((noinline)) static bool split_by_scan(const splitting *s, size_t number,
                                                    im_bytes text)
{
    uint32_t bounds[IM_SCAN_BOUNDS];
    bool ok = true;
    while (ok && text.size) {
        size_t count = im_scan(&s->splitter->steps[number].scanner, text, bounds);
        if (number + 1 == s->splitter->count) {
            im_pieces_add_all(s->pieces, text, bounds, count);
        } else {
            for (size_t i = 0; ok && i < count; i++) {
                ok = pass_on(s, number,
                             (im_bytes){text.data + bounds[i], bounds[i + 1] - bounds[i]});
            }
        }
        text = (im_bytes){text.data + bounds[count], text.size - bounds[count]};
    }
    return ok;
}

static bool split_by_classes(const splitting *s, size_t number, im_bytes text)
{
    const uint8_t *classes = s->splitter->steps[number].classes;
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; at < end;) {
        const uint8_t *start = at;
        int class = classes[im_utf8_next(&at)];
        for (const uint8_t *next = at; !(class & IM_CUT_SINGLY) && at < end; at = next) {
            if (classes[im_utf8_next(&next)] != class) {
                break;
            }
        }
        if (!(class & IM_CUT_DROP) && !pass_on(s, number, im_bytes_between(start, at))) {
            return false;
        }
    }
    return true;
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

static bool add_leading_space(const splitting *s, size_t number, im_bytes text)
{
    if (text.data[0] == ' ') {
        return pass_on(s, number, text);
    }
    im_scratch *buffer = &s->splitter->steps[number].buffer;
    buffer->size = 0;
    im_scratch_add(buffer, " ", 1);
    im_scratch_add(buffer, text.data, text.size);
    splitting inner = *s;
    inner.readable = buffer->data + buffer->size;
    return pass_on(&inner, number, im_scratch_bytes(buffer));
}

/* The next space or replacement character, or the end. */
static const uint8_t *find_space(const splitting *s, const uint8_t *at, const uint8_t *end)
{
    uint32_t mark = s->splitter->metaspace.mark;
    uint8_t spelled[4];
    im_utf8_put(spelled, mark);
    while (at < end) {
        size_t other = 0;
        if (s->readable - at >= 16) {
            im_lanes bytes = im_lanes_load(at);
            other = im_lanes_first((im_lanes)((bytes == ' ') | (bytes == spelled[0])));
        }
        if (other == 0 && (*at == ' ' || (*at == spelled[0] && im_utf8_peek(at) == mark))) {
            return at;
        }
        at += IM_MIN(IM_MAX(other, 1), (size_t)(end - at));
    }
    return end;
}

static void add_marked_words(const splitting *s, im_bytes text)
{
    static const uint8_t mark = IM_SPACE_MARK;
    im_mark_scheme scheme = s->splitter->metaspace.scheme;
    const uint8_t *end = text.data + text.size;
    const uint8_t *space = find_space(s, text.data, end);
    if (space > text.data) {
        if (scheme == IM_MARK_ALWAYS || (scheme == IM_MARK_FIRST && s->is_first)) {
            im_scratch_add(&s->pieces->queue, &mark, 1);
        }
        im_pieces_copy(s->pieces, im_bytes_between(text.data, space), s->readable);
    }
    while (space < end) {
        if (space > text.data && s->splitter->metaspace.splits) {
            im_pieces_end_piece(s->pieces);
        }
        const uint8_t *word = space;
        im_utf8_next(&word);
        space = find_space(s, word, end);
        im_scratch_add(&s->pieces->queue, &mark, 1);
        im_pieces_copy(s->pieces, im_bytes_between(word, space), s->readable);
    }
    im_pieces_end_piece(s->pieces);
}

static bool run_step(const splitting *s, size_t number, im_bytes text)
{
    switch (s->splitter->steps[number].kind) {
    case IM_SPLIT_SCAN: return split_by_scan(s, number, text);
    case IM_SPLIT_REGEX: return split_by_regex(s, number, text);
    case IM_SPLIT_CLASSES: return split_by_classes(s, number, text);
    case IM_SPLIT_LEADING_SPACE: return add_leading_space(s, number, text);
    case IM_SPLIT_METASPACE: add_marked_words(s, text); break;
    }
    return true;
}

bool im_splitter_run(im_splitter *splitter, im_bytes text, bool is_first, im_pieces *pieces,
                     im_error *err)
{
    splitting s = {splitter, pieces, text.data + text.size, is_first, err};
    return text.size == 0 || (splitter->count ? run_step(&s, 0, text) : pass_on(&s, 0, text));
}
