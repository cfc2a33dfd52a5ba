/* The state of one reading of a graph: its memory, and its count against the limits. */
#pragma once

#include "format/onnx/graph.h"
#include "format/protobuf/wire.h"

typedef struct {
    im_onnx_graph *graph;
    im_bytes mapping;    /* empty unless the pages may be given back */
    size_t passed_bytes; /* since they last were */
    json_t *functions;   /* "domain:name:overload" -> place in `bodies` */
    im_bytes *bodies;
    size_t body_count;
    size_t inlined_bytes;
    size_t part_count;
    char *room; /* what is left of the newest block */
    size_t room_bytes;
    im_error *err;
} im_onnx_reader;

/* The caller frees it. */
char *im_onnx_function_key(im_onnx_reader *reader, const char *domain, const char *name,
                           im_bytes overload);
/* Counts parts of the graph against the limit. */
bool im_onnx_count(im_onnx_reader *reader, size_t count);

/* Zeroed memory that lasts as long as the graph. */
void *im_onnx_keep(im_onnx_reader *reader, size_t count, size_t size) IM_NEVER_NULL;
char *im_onnx_keep_text(im_onnx_reader *reader, im_bytes text) IM_NEVER_NULL;
/* Notes that so many bytes of the file were stepped over. */
void im_onnx_pass(im_onnx_reader *reader, size_t bytes);
