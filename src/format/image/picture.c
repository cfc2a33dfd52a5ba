#include "format/image/picture.h"

#include "base/file.h"
#include "base/str.h"

#include <libexif/exif-data.h>
#include <string.h>

enum {
    /* Enough for split/class/picture, and an end to links that lead in a circle. */
    MOST_FOLDER_DEPTH = 4
};

static bool has_at(im_bytes bytes, size_t offset, const char *mark)
{
    return bytes.size >= offset + strlen(mark)
        && memcmp(bytes.data + offset, mark, strlen(mark)) == 0;
}

/* From 1 to 8. libexif wants the mark that only JPEG is sure to store. */
static unsigned orientation_in(im_bytes exif)
{
    im_buffer marked = {0};
    im_buffer_add(&marked, "Exif\0", has_at(exif, 0, "Exif") ? 0 : 6);
    im_buffer_add(&marked, exif.data, exif.size);
    ExifData *data = exif_data_new_from_data((const uint8_t *)marked.data, (unsigned)marked.size);
    ExifEntry *entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    unsigned orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                             ? exif_get_short(entry->data, exif_data_get_byte_order(data))
                             : 1;
    exif_data_unref(data);
    im_buffer_free(&marked);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

static bool turn_upright(im_picture *picture, unsigned orientation, im_error *err)
{
    bool swapped = orientation > 4;
    bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    bool from_below = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    size_t width = picture->width, height = picture->height;
    im_picture upright = {0};
    if (!im_picture_create(&upright, swapped ? height : width, swapped ? width : height, err)) {
        return false;
    }
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            size_t from =
                (from_below ? height - 1 - y : y) * width + (from_right ? width - 1 - x : x);
            size_t to = swapped ? x * height + y : y * width + x;
            memcpy(upright.rgb + 3 * to, picture->rgb + 3 * from, 3);
        }
    }
    im_picture_free(picture);
    *picture = upright;
    return true;
}

bool im_picture_parse(im_bytes bytes, im_picture *picture, im_error *err)
{
    im_picture_decoder *decode = has_at(bytes, 0, "\xFF\xD8\xFF") ? im_decode_jpeg
                               : has_at(bytes, 0, "\x89PNG")      ? im_decode_png
                               : has_at(bytes, 0, "RIFF") && has_at(bytes, 8, "WEBP")
                                   ? im_decode_webp
                                   : NULL;
    im_buffer exif = {0};
    *picture = (im_picture){0};
    bool ok = decode ? decode(bytes, picture, &exif, err)
                     : im_fail(err, "is not JPEG, PNG or WebP; convert it to one, or remove it");
    unsigned orientation = ok && exif.size ? orientation_in(im_buffer_bytes(&exif)) : 1;
    ok = ok && (orientation == 1 || turn_upright(picture, orientation, err));
    im_buffer_free(&exif);
    if (!ok) {
        im_picture_free(picture);
    }
    return ok;
}

bool im_picture_load(const char *path, im_picture *picture, im_error *err)
{
    im_file file = {0};
    bool ok = im_file_map(path, &file, err)
           && (im_picture_parse(file.bytes, picture, err) || im_error_context(err, "%s", path));
    im_file_unmap(&file);
    return ok;
}

/* Kinds that we cannot read are listed too, so that none is left out without a word. */
static bool is_picture_name(const char *name)
{
    static const char *const endings[] = {".jpg", ".jpeg", ".jfif", ".png",  ".webp", ".bmp",
                                          ".gif", ".tif",  ".tiff", ".heic", ".avif"};
    for (size_t i = 0; i < IM_COUNT(endings); i++) {
        if (im_str_ends(name, endings[i])) {
            return true;
        }
    }
    return false;
}

static bool add_folder(const char *folder, int depth, char ***paths, size_t *count, im_error *err)
{
    char **names = NULL;
    size_t name_count = 0;
    bool ok =
        depth <= MOST_FOLDER_DEPTH
            ? im_file_list(folder, &names, &name_count, err)
            : im_fail(err, "%s: lies over %d folders deep; name a folder nearer to the pictures",
                      folder, MOST_FOLDER_DEPTH);
    for (size_t i = 0; i < name_count; i++) {
        char *path = im_path_join(folder, names[i]);
        if (im_file_is_folder(path)) {
            ok = ok && add_folder(path, depth + 1, paths, count, err);
        } else if (is_picture_name(path)) {
            *IM_PUSH(*paths, *count) = im_str_copy(path);
        }
        free(path);
        free(names[i]);
    }
    free(names);
    return ok;
}

bool im_picture_list(const char *path, char ***paths, size_t *count, im_error *err)
{
    *paths = NULL;
    *count = 0;
    if (!im_file_is_folder(path)) {
        *IM_PUSH(*paths, *count) = im_str_copy(path);
        return true;
    }
    return add_folder(path, 0, paths, count, err)
        && (*count || im_fail(err, "%s: the folder holds no JPEG, PNG or WebP file", path));
}
