#include "format/onnx/reading.h"

#include "base/str.h"

#include <string.h>
#include <sys/mman.h>

enum {
    RESIDENT_BYTES = 32 << 20,
    BLOCK_BYTES = 64 << 10,
    ALIGNMENT = 8,
};

void *im_onnx_keep(im_onnx_reader *reader, size_t count, size_t size)
{
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!reader->room || bytes > reader->room_bytes) {
        reader->room_bytes = IM_MAX(bytes, BLOCK_BYTES);
        reader->room = im_alloc(reader->room_bytes, 1);
        *IM_PUSH(reader->graph->blocks, reader->graph->block_count) = reader->room;
    }
    reader->room += bytes;
    reader->room_bytes -= bytes;
    return reader->room - bytes;
}

char *im_onnx_keep_text(im_onnx_reader *reader, im_bytes text)
{
    char *copy = im_onnx_keep(reader, text.size + 1, 1);
    return text.size ? memcpy(copy, text.data, text.size) : copy;
}

/* Reading a tensor's header makes the kernel map the pages around it, up to megabytes of them. */
void im_onnx_pass(im_onnx_reader *reader, size_t bytes)
{
    reader->passed_bytes += bytes;
    if (reader->passed_bytes > RESIDENT_BYTES && reader->mapping.size) {
        madvise((void *)reader->mapping.data, reader->mapping.size, MADV_DONTNEED);
        reader->passed_bytes = 0;
    }
}

bool im_onnx_count(im_onnx_reader *reader, size_t count)
{
    reader->part_count += count;
    return reader->part_count <= IM_ONNX_MAX_PARTS
        || im_fail(reader->err, "the graph has over %d nodes, attributes and values, the limit",
                   IM_ONNX_MAX_PARTS);
}

char *im_onnx_function_key(im_onnx_reader *reader, const char *domain, const char *name,
                           im_bytes overload)
{
    return im_str_format("%s:%s:%s", domain, name, im_onnx_keep_text(reader, overload));
}
