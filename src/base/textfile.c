#include "base/textfile.h"

#include "base/file.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLACEMENT "\xEF\xBF\xBD"
#define UTF8_MARK "\xEF\xBB\xBF"

enum {
    SAMPLE_BYTES = 4096, /* that tell the wide forms apart */
    DETECTED_BYTES = 1 << 20,
};

typedef struct {
    const char *name;
    const char *mark;
    size_t unit;   /* bytes in a code unit */
    size_t low_at; /* where in one an ASCII character stands */
} wide_form;

/* What the bytes are when taken for UTF-8. */
typedef struct {
    size_t multibyte, damaged, controls;
    size_t word_at; /* the end of the first four bytes in a row beyond ASCII, or 0 */
} census;

static bool starts(im_bytes bytes, const char *mark, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, mark, size) == 0;
}

static im_bytes after(im_bytes bytes, size_t count)
{
    return (im_bytes){bytes.data + count, bytes.size - count};
}

static census count(im_bytes bytes)
{
    census found = {0};
    for (size_t at = 0, run = 0; at < bytes.size;) {
        uint32_t c = bytes.data[at];
        run = c < 0x80 ? 0 : run + 1;
        found.word_at = !found.word_at && run > 3 ? at : found.word_at;
        found.controls += c > 0 && c < ' ' && c != 0x1B && (c < '\t' || c > '\r');
        size_t length = c < 0x80 ? 1 : im_utf8_decode(after(bytes, at), &c);
        found.multibyte += length > 1;
        found.damaged += length == 0;
        at += IM_MAX(length, 1);
    }
    return found;
}

/* uchardet knows these only by their mark. With none, it is the form that shows most ASCII. */
static const wide_form *find_wide_form(im_bytes bytes)
{
    static const wide_form forms[] = {{"UTF-32LE", "\xFF\xFE\0\0", 4, 0},
                                      {"UTF-32BE", "\0\0\xFE\xFF", 4, 3},
                                      {"UTF-16LE", "\xFF\xFE", 2, 0},
                                      {"UTF-16BE", "\xFE\xFF", 2, 1}};
    const wide_form *best = NULL;
    size_t most = 0;
    size_t sample = IM_MIN(bytes.size, SAMPLE_BYTES);
    for (const wide_form *form = forms; form < forms + IM_COUNT(forms); form++) {
        size_t ascii = 0;
        if (starts(bytes, form->mark, form->unit)) {
            return form;
        }
        for (size_t at = 0; at + form->unit <= sample; at += form->unit) {
            uint8_t unit[4] = {0};
            uint8_t c = unit[form->low_at] = bytes.data[at + form->low_at];
            ascii += c && c < 0x80 && !memcmp(unit, bytes.data + at, form->unit) ? form->unit : 0;
        }
        best = ascii > most ? form : best;
        most = IM_MAX(most, ascii);
    }
    /* A few NULs in UTF-8 must not pass for the halves of wide characters. */
    census found = best ? count(bytes) : (census){0};
    return most * 2 >= sample || found.controls || found.damaged ? best : NULL;
}

/* Puts U+FFFD for each unit that is no character. False if there was one, or no such encoding. */
static bool convert(im_bytes bytes, const char *encoding, size_t unit, im_buffer *utf8)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return false;
    }
    bool whole = true;
    char *next = (char *)bytes.data;
    while (bytes.size) {
        char block[1 << 14];
        char *end = block;
        size_t room = sizeof block;
        bool stuck =
            iconv(converter, &next, &bytes.size, &end, &room) == SIZE_MAX && errno != E2BIG;
        im_buffer_add(utf8, block, (size_t)(end - block));
        if (stuck) {
            im_buffer_puts(utf8, REPLACEMENT);
            next += IM_MIN(unit, bytes.size);
            bytes.size -= IM_MIN(unit, bytes.size);
            whole = false;
        }
    }
    iconv_close(converter);
    return whole;
}

/* Like Python, takes as much as could begin one character for one piece of damage. */
static size_t damage_length(im_bytes rest)
{
    for (size_t length = IM_MIN(rest.size, 3); length > 1; length--) {
        uint8_t whole[4] = {0x80, 0x80, 0x80, 0x80};
        uint32_t c = 0;
        memcpy(whole, rest.data, length);
        if (im_utf8_decode((im_bytes){whole, 4}, &c) > length) {
            return length;
        }
    }
    return 1;
}

/* Up to a line end or damage. */
static size_t sound_length(im_bytes rest)
{
    size_t length = 0;
    for (size_t step = 1; step && length < rest.size; length += step) {
        uint32_t c = rest.data[length];
        step = c < 0x80 ? c != '\n' && c != '\r' : im_utf8_decode(after(rest, length), &c);
    }
    return length;
}

/* Adds UTF-8 line by line, since files that were joined have a mark at the start of a later one. */
static void add_lines(im_bytes rest, im_buffer *text)
{
    while (rest.size) {
        rest = after(rest, starts(rest, UTF8_MARK, 3) ? 3 : 0);
        size_t length = sound_length(rest);
        im_buffer_add(text, rest.data, length);
        rest = after(rest, length);
        if (rest.size) {
            bool damaged = rest.data[0] >= 0x80;
            im_buffer_puts(text, damaged ? REPLACEMENT : "\n");
            rest = after(rest, damaged ? damage_length(rest) : starts(rest, "\r\n", 2) ? 2 : 1);
        }
    }
}

static bool refuse_binary(im_bytes bytes, im_error *err)
{
    if (starts(bytes, "PK\3\4", 4) || starts(bytes, "\xD0\xCF\x11\xE0", 4)) {
        return im_fail(err, "is a spreadsheet, document or archive; save it as plain text");
    }
    if (starts(bytes, "\x1F\x8B", 2)) {
        return im_fail(err, "is compressed; unpack it first");
    }
    return im_fail(err, "holds NUL bytes, so it is not text; name a text file");
}

/* uchardet confuses the Latin code pages even in long texts, so it is asked only about scripts
 * that have whole words beyond ASCII. */
static bool convert_legacy(im_bytes bytes, size_t word_at, im_guessing *guessing, im_buffer *utf8,
                           im_error *err)
{
    if (!word_at) {
        guessing->phrase = "is not UTF-8, and was read as Windows-1252";
        return convert(bytes, "CP1252", 1, utf8) || utf8->size
            || im_fail(err, "is not UTF-8; save it as UTF-8");
    }
    size_t line = 1;
    for (size_t i = 0; i < word_at; i++) {
        line += bytes.data[i] == '\n';
    }
    im_bytes sample = {bytes.data, IM_MIN(bytes.size, word_at + DETECTED_BYTES)};
    char *encoding = guessing->detect ? guessing->detect(sample) : NULL;
    bool ok = encoding && *encoding && convert(bytes, encoding, 1, utf8);
    free(encoding);
    guessing->phrase = "is not UTF-8, and was read in the encoding that fits it best";
    return ok
        || im_fail(err, "line %zu is not UTF-8, and its encoding cannot be told; save it as UTF-8",
                   line);
}

bool im_textfile_decode(im_bytes bytes, im_buffer *text, im_guessing *guessing, im_error *err)
{
    static const char damage[] = "has damaged characters, which were read as U+FFFD";
    const wide_form *form = find_wide_form(bytes);
    im_guessing unasked = {0};
    im_buffer utf8 = {0};
    bool ok = true;
    guessing = guessing ? guessing : &unasked;
    if (form) {
        guessing->phrase = convert(bytes, form->name, form->unit, &utf8) ? NULL : damage;
        ok = (utf8.size && !memchr(utf8.data, 0, utf8.size)
              && (starts(bytes, form->mark, form->unit)
                  || (!guessing->phrase && !count(im_buffer_bytes(&utf8)).controls)))
          || refuse_binary(bytes, err);
    } else if (bytes.size && memchr(bytes.data, 0, bytes.size)) {
        ok = refuse_binary(bytes, err);
    } else {
        /* DOS tools end a file with Ctrl-Z. */
        bytes.size -= bytes.size && bytes.data[bytes.size - 1] == 0x1A;
        census found = count(bytes);
        guessing->phrase = found.damaged ? damage : NULL;
        ok = found.damaged <= 2 * found.multibyte || starts(bytes, UTF8_MARK, 3)
          || convert_legacy(bytes, found.word_at, guessing, &utf8, err);
    }
    if (ok) {
        add_lines(utf8.size ? im_buffer_bytes(&utf8) : bytes, text);
    }
    im_buffer_free(&utf8);
    return ok;
}

static bool read_pipe(const char *path, im_buffer *raw, im_error *err)
{
    char block[1 << 16];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = descriptor < 0 ? -1 : 1;
    while (count > 0 && raw->size <= IM_TEXTFILE_MAX_BYTES) {
        count = read(descriptor, block, sizeof block);
        im_buffer_add(raw, block, (size_t)IM_MAX(count, 0));
    }
    bool ok = count >= 0 || im_fail(err, "%s: %s", path, strerror(errno));
    if (descriptor >= 0) {
        close(descriptor);
    }
    return ok;
}

bool im_textfile_read_with(const char *path, im_buffer *text, im_guessing *guessing, im_error *err)
{
    struct stat status;
    im_file file = {0};
    im_buffer piped = {0};
    bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    bool ok = is_pipe ? read_pipe(path, &piped, err) : im_file_map(path, &file, err);
    im_bytes bytes = is_pipe ? im_buffer_bytes(&piped) : file.bytes;
    if (ok && bytes.size > IM_TEXTFILE_MAX_BYTES) {
        ok = im_fail(err, "%s: is over the limit of 1 GB for text; use a part of it", path);
    }
    ok =
        ok && (im_textfile_decode(bytes, text, guessing, err) || im_error_context(err, "%s", path));
    im_file_unmap(&file);
    im_buffer_free(&piped);
    return ok;
}

bool im_textfile_read(const char *path, im_buffer *text, im_error *err)
{
    return im_textfile_read_with(path, text, NULL, err);
}
