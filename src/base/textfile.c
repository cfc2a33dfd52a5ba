#include "base/textfile.h"

#include "base/file.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REPLACEMENT = 0xFFFD,
    BYTE_ORDER_MARK = 0xFEFF,
    SAMPLE_BYTES = 4096,
};

typedef struct {
    size_t unit; /* bytes in a code unit */
    bool big_endian;
    bool windows_1252;
} encoding;

static bool starts(im_bytes bytes, const char *mark, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, mark, size) == 0;
}

static im_bytes after(im_bytes bytes, size_t count)
{
    return (im_bytes){bytes.data + count, bytes.size - count};
}

static uint32_t unit_at(im_bytes bytes, size_t at, encoding how)
{
    uint32_t value = 0;
    for (size_t i = 0; i < how.unit; i++) {
        value = value << 8 | bytes.data[at + (how.big_endian ? i : how.unit - 1 - i)];
    }
    return value;
}

static bool is_stray_control(uint32_t c)
{
    return c < ' ' && c != 0x1B && (c < '\t' || c > '\r');
}

/* How many ASCII characters the start has when read this way; 0 if that yields no text. */
static size_t plausibility(im_bytes bytes, encoding how)
{
    size_t ascii = 0;
    for (size_t at = 0; at + how.unit <= IM_MIN(bytes.size, SAMPLE_BYTES); at += how.unit) {
        uint32_t c = unit_at(bytes, at, how);
        if (is_stray_control(c) || c > 0x10FFFF) {
            return 0;
        }
        ascii += c < 0x80;
    }
    return bytes.size % how.unit == 0 ? ascii : 0;
}

/* A few NULs in UTF-8 must not pass for the halves of wide characters. */
static bool could_be_narrow(im_bytes bytes)
{
    size_t nuls = 0;
    size_t at = 0;
    while (at < IM_MIN(bytes.size, SAMPLE_BYTES)) {
        uint32_t c = 0;
        size_t length = im_utf8_decode(after(bytes, at), &c);
        if (!length || (c && is_stray_control(c))) {
            return false;
        }
        nuls += c == 0;
        at += length;
    }
    return nuls * 4 < at;
}

static encoding detect_wide(im_bytes bytes)
{
    static const encoding wide[] = {
        {4, false, false}, {4, true, false}, {2, false, false}, {2, true, false}};
    encoding best = {.unit = 1};
    size_t most = 0;
    for (size_t i = 0; i < IM_COUNT(wide); i++) {
        if (bytes.size >= wide[i].unit && unit_at(bytes, 0, wide[i]) == BYTE_ORDER_MARK) {
            return wide[i];
        }
        size_t ascii = plausibility(bytes, wide[i]);
        if (ascii > most && !could_be_narrow(bytes)) {
            most = ascii;
            best = wide[i];
        }
    }
    return best;
}

static size_t line_at(im_bytes bytes, size_t at)
{
    size_t line = 1;
    for (size_t i = 0; i < at; i++) {
        line += bytes.data[i] == '\n';
    }
    return line;
}

/* Whether the bytes are the first part of a UTF-8 character. */
static bool is_cut_character(im_bytes rest)
{
    bool cut = rest.size < 4 && rest.data[0] >= 0xC2;
    for (size_t i = 1; cut && i < rest.size; i++) {
        cut = (rest.data[i] & 0xC0) == 0x80;
    }
    return cut;
}

/* Tells UTF-8, damaged or not, from older encodings. Of those, Western text has its high bytes
 * scattered among ASCII letters; other scripts have whole words of them, and cannot be told apart.
 */
static bool detect_narrow(im_bytes bytes, encoding *how, im_error *err)
{
    size_t valid = 0;
    size_t invalid = 0;
    size_t run = 0;
    size_t word_at = 0;
    for (size_t at = 0; at < bytes.size;) {
        uint32_t c = bytes.data[at];
        size_t length = c < 0x80 ? 1 : im_utf8_decode(after(bytes, at), &c);
        valid += length > 1;
        invalid += length == 0 && !is_cut_character(after(bytes, at));
        run = c < 0x80 ? 0 : run + 1;
        word_at = !word_at && run > 3 ? at : word_at;
        at += IM_MAX(length, 1);
    }
    how->windows_1252 = invalid > 2 * valid;
    return !how->windows_1252 || !word_at
        || im_fail(err, "line %zu is not UTF-8, and its encoding cannot be told; save it as UTF-8",
                   line_at(bytes, word_at));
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

static uint32_t from_windows_1252(uint8_t byte)
{
    static const uint16_t row_80[32] = {
        0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
    return byte >= 0x80 && byte < 0xA0 ? row_80[byte - 0x80] : byte;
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

/* Reads one character and returns its length in bytes. */
static size_t next_character(im_bytes rest, encoding how, uint32_t *c, bool *damaged)
{
    if (how.windows_1252) {
        *c = from_windows_1252(rest.data[0]);
        return 1;
    }
    size_t length = how.unit == 1 ? im_utf8_decode(rest, c) : how.unit;
    if (how.unit > 1 && rest.size >= how.unit) {
        *c = unit_at(rest, 0, how);
        uint32_t low = how.unit == 2 && rest.size >= 4 ? unit_at(rest, 2, how) : 0;
        if ((*c & ~0x3FFU) == 0xD800 && (low & ~0x3FFU) == 0xDC00) {
            *c = 0x10000 + ((*c & 0x3FF) << 10 | (low & 0x3FF));
            length = 4;
        }
    }
    if (length == 0 || length > rest.size || *c > 0x10FFFF || (*c & ~0x7FFU) == 0xD800) {
        *c = REPLACEMENT;
        *damaged = true;
    }
    return length ? IM_MIN(length, rest.size) : damage_length(rest);
}

static void add_character(im_buffer *text, uint32_t c)
{
    static const uint8_t leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    uint8_t bytes[4];
    size_t length = c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, c >>= 6) {
        bytes[i] = 0x80 | (c & 0x3F);
    }
    bytes[0] = (uint8_t)(leads[length] | c);
    im_buffer_add(text, bytes, length);
}

/* The length of the ASCII at the start that needs no change. */
static size_t plain_length(im_bytes rest)
{
    size_t length = 0;
    while (length < rest.size && rest.data[length] < 0x80
           && (rest.data[length] > '\r' || rest.data[length] == '\n')) {
        length++;
    }
    return length;
}

/* False at a NUL. */
static bool convert(im_bytes rest, encoding how, im_buffer *text, bool *damaged)
{
    uint32_t previous = '\n';
    while (rest.size) {
        uint32_t c = 0;
        size_t length = how.unit == 1 && previous != '\r' ? plain_length(rest) : 0;
        if (length) {
            im_buffer_add(text, rest.data, length);
            c = rest.data[length - 1];
        } else {
            length = next_character(rest, how, &c, damaged);
            if (c == 0) {
                return false;
            }
            /* Files that were joined have a mark at the start of a later line. */
            bool is_mark = c == BYTE_ORDER_MARK && (previous == '\n' || previous == '\r');
            if (!is_mark && (c != '\n' || previous != '\r')) {
                add_character(text, c == '\r' ? '\n' : c);
            }
            c = is_mark ? '\n' : c;
        }
        previous = c;
        rest = after(rest, length);
    }
    return true;
}

bool im_textfile_decode(im_bytes bytes, im_buffer *text, const char **guess, im_error *err)
{
    encoding how = detect_wide(bytes);
    bool damaged = false;
    if (how.unit == 1 && bytes.size && memchr(bytes.data, 0, bytes.size)) {
        return refuse_binary(bytes, err);
    }
    if (how.unit == 1 && !starts(bytes, "\xEF\xBB\xBF", 3) && !detect_narrow(bytes, &how, err)) {
        return false;
    }
    /* DOS tools end a file with Ctrl-Z. */
    bytes.size -= how.unit == 1 && bytes.size && bytes.data[bytes.size - 1] == 0x1A;
    if (!convert(bytes, how, text, &damaged)) {
        return refuse_binary(bytes, err);
    }
    if (guess) {
        *guess = how.windows_1252 ? "is not UTF-8, and was read as Windows-1252"
               : damaged          ? "has damaged characters, which were read as U+FFFD"
                                  : NULL;
    }
    return true;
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

bool im_textfile_read_guessing(const char *path, im_buffer *text, const char **guess, im_error *err)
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
    ok = ok && (im_textfile_decode(bytes, text, guess, err) || im_error_context(err, "%s", path));
    im_file_unmap(&file);
    im_buffer_free(&piped);
    return ok;
}

bool im_textfile_read(const char *path, im_buffer *text, im_error *err)
{
    return im_textfile_read_guessing(path, text, NULL, err);
}
