#include "engine/tokenizer/charsmap.h"

#include "engine/tokenizer/base64.h"
#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

/* The bits of `joining`. */
enum {
    CONTROL = 1 << 0,
    FOLLOWS = 1 << 1,
    PRECEDES = 1 << 2,
    PICTOGRAPH = 1 << 3,
    CONSONANT = 1 << 4,
    LEAD = 1 << 5, /* a Hangul syllable is a lead and a vowel, and perhaps a trail */
    VOWEL = 1 << 6,
    TRAIL = 1 << 7,
};

/* The bits of `sequences`. */
enum {
    EXTENDS_PICTOGRAPH = 1 << 0,
    EXTENDS_CONJUNCT = 1 << 1,
    LINKER = 1 << 2,
};

enum {
    ZERO_WIDTH_JOINER = 0x200D,
    FIRST_SYLLABLE = 0xAC00,
    SYLLABLES = 11172,
    TRAILS = 28,
    LONGEST_MAPPED_CLUSTER = 5,
};

static void paint_classes(im_charsmap *map)
{
    map->joining = im_unicode_table();
    map->sequences = im_unicode_table();
    im_unicode_paint(map->joining, &im_unicode_grapheme_control, CONTROL);
    im_unicode_paint(map->joining, &im_unicode_grapheme_follows, FOLLOWS);
    im_unicode_paint(map->joining, &im_unicode_grapheme_precedes, PRECEDES);
    im_unicode_paint(map->joining, &im_unicode_pictograph, PICTOGRAPH);
    im_unicode_paint(map->joining, &im_unicode_consonant, CONSONANT);
    im_unicode_paint(map->joining, &im_unicode_jamo_lead, LEAD);
    im_unicode_paint(map->joining, &im_unicode_jamo_vowel, VOWEL);
    im_unicode_paint(map->joining, &im_unicode_jamo_trail, TRAIL);
    for (size_t i = 0; i < SYLLABLES; i++) {
        map->joining[FIRST_SYLLABLE + i] = LEAD | VOWEL | (i % TRAILS ? TRAIL : 0);
    }
    im_unicode_paint(map->sequences, &im_unicode_grapheme_extend, EXTENDS_PICTOGRAPH);
    im_unicode_paint(map->sequences, &im_unicode_conjunct_extend, EXTENDS_CONJUNCT);
    im_unicode_paint(map->sequences, &im_unicode_linker, LINKER);
}

/* Where a cluster stands in a sequence: after its base, and after what invites another base. */
typedef enum {
    OUTSIDE,
    BASED,
    OPEN
} stage;

typedef struct {
    int last; /* the last character's joining bits */
    stage emoji, conjunct;
} cluster;

static void extend(const im_charsmap *map, cluster *c, uint32_t code)
{
    int sequences = map->sequences[code];
    c->last = map->joining[code];
    if (c->emoji == BASED && code == ZERO_WIDTH_JOINER) {
        c->emoji = OPEN;
    } else if (c->emoji != BASED || !(sequences & EXTENDS_PICTOGRAPH)) {
        c->emoji = c->last & PICTOGRAPH ? BASED : OUTSIDE;
    }
    if (c->conjunct != OUTSIDE && sequences & LINKER) {
        c->conjunct = OPEN;
    } else if (!(sequences & EXTENDS_CONJUNCT)) {
        c->conjunct = c->last & CONSONANT ? BASED : OUTSIDE;
    }
}

static bool syllable_goes_on(int last, int next)
{
    int begins = next & LEAD ? LEAD : next & VOWEL ? VOWEL : next & TRAIL;
    int wanted = last & TRAIL ? TRAIL
               : last & VOWEL ? VOWEL | TRAIL
               : last & LEAD  ? LEAD | VOWEL
                              : 0;
    return begins & wanted;
}

/* Flags are left unpaired, since they are too long to be mapped as a cluster either way. */
static bool joins(const cluster *c, int next)
{
    return !((c->last | next) & CONTROL)
        && (next & FOLLOWS || c->last & PRECEDES || (next & PICTOGRAPH && c->emoji == OPEN)
            || (next & CONSONANT && c->conjunct == OPEN) || syllable_goes_on(c->last, next));
}

static const uint8_t *cluster_end(const im_charsmap *map, const uint8_t *at, const uint8_t *end)
{
    uint32_t first = im_utf8_next(&at);
    if (at == end || !((map->joining[first] & PRECEDES) | map->joining[im_utf8_peek(at)])) {
        return at;
    }
    if (first == '\r' && *at == '\n') {
        return at + 1;
    }
    cluster c = {0};
    extend(map, &c, first);
    for (const uint8_t *next = at; at < end; at = next) {
        uint32_t code = im_utf8_next(&next);
        if (!joins(&c, map->joining[code])) {
            break;
        }
        extend(map, &c, code);
    }
    return at;
}

static uint32_t unit_at(const im_charsmap *map, size_t place)
{
    return place < map->unit_count ? map->units[place] : 0;
}

static size_t children(size_t place, uint32_t unit)
{
    return place ^ (size_t)(unit >> 10) << (unit & 1 << 9 ? 8 : 0);
}

/* What the shortest key that starts the bytes maps to, or NULL. */
static const char *find(const im_charsmap *map, const uint8_t *at, const uint8_t *end)
{
    size_t place = children(0, map->units[0]);
    for (; at < end && *at; at++) {
        uint32_t unit = unit_at(map, place ^ *at);
        if ((unit & 0x800000FF) != *at) {
            return NULL;
        }
        place = children(place ^ *at, unit);
        if (unit & 1 << 8) {
            size_t start = unit_at(map, place) & 0x7FFFFFFF;
            return (const char *)&map->replacements.data[IM_MIN(start, map->replacements.size)];
        }
    }
    return NULL;
}

static void add_replacement(const char *replacement, im_scratch *out)
{
    /* A damaged map may point into a character. */
    while (im_utf8_continues((uint8_t)*replacement)) {
        replacement++;
    }
    im_scratch_add(out, replacement, strlen(replacement));
}

static void add_cluster(const im_charsmap *map, const uint8_t *at, const uint8_t *end, size_t limit,
                        im_scratch *out)
{
    bool is_short = end - at <= LONGEST_MAPPED_CLUSTER;
    const char *whole = is_short ? find(map, at, end) : NULL;
    if (whole) {
        add_replacement(whole, out);
        return;
    }
    for (const uint8_t *start = at; at < end && out->size <= limit;) {
        const uint8_t *next = at;
        im_utf8_next(&next);
        const char *replacement = is_short && at == start ? NULL : find(map, at, next);
        if (replacement) {
            add_replacement(replacement, out);
        } else {
            uint8_t *room = im_scratch_room(out, 4);
            while (at < next) {
                *room++ = *at++;
            }
            im_scratch_end_at(out, room);
        }
        at = next;
    }
}

/* Only a short cluster is mapped as a whole, so its first two characters tell. */
size_t im_charsmap_reach(const im_charsmap *map, im_bytes character)
{
    int joining = map->joining[im_utf8_peek(character.data)];
    return joining & PRECEDES ? 4 : joining & FOLLOWS ? LONGEST_MAPPED_CLUSTER - character.size : 0;
}

void im_charsmap_apply(const im_charsmap *map, im_bytes text, size_t limit, im_scratch *out)
{
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = text.data; at < end && out->size <= limit;) {
        const uint8_t *start = at;
        at = cluster_end(map, start, end);
        add_cluster(map, start, at, limit, out);
    }
}

bool im_charsmap_open(im_bytes base64, im_charsmap *map, im_loading *loading)
{
    uint32_t trie_bytes = 0;
    if (im_base64_decode(base64, &map->blob) == base64.size && map->blob.size >= 4) {
        memcpy(&trie_bytes, map->blob.data, 4);
    }
    if (trie_bytes == 0 || trie_bytes % 4 || trie_bytes > map->blob.size - 4) {
        return im_damaged(loading, "precompiled_charsmap is not a character map in base64");
    }
    uint8_t *end = im_scratch_room(&map->blob, 1);
    *end = 0;
    map->units = (const uint32_t *)map->blob.data + 1;
    map->unit_count = trie_bytes / 4;
    map->replacements = im_bytes_between(end - (map->blob.size - 4 - trie_bytes), end);
    if (!im_utf8_valid(map->replacements)) {
        return im_damaged(loading, "precompiled_charsmap maps to text that is not UTF-8");
    }
    paint_classes(map);
    return true;
}

void im_charsmap_free(im_charsmap *map)
{
    im_scratch_free(&map->blob);
    free(map->joining);
    free(map->sequences);
}
