/* Finds and reads JPEG, PNG and WebP files. */
#pragma once

#include "format/image/pixels.h"

/* Goes by the content, whatever the file is called, and turns it upright as its EXIF data says. */
bool im_picture_parse(im_bytes bytes, im_picture *picture, im_error *err);
bool im_picture_load(const char *path, im_picture *picture, im_error *err);

/* The path itself, or for a folder the pictures in it and in its folders, by name. Free each, and
 * the array, even if this fails. */
bool im_picture_list(const char *path, char ***paths, size_t *count, im_error *err);
