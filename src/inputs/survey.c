#include "inputs/survey.h"

#include "inputs/config.h"
#include "inputs/decoder.h"
#include "inputs/kinds.h"
#include "inputs/metadata.h"
#include "inputs/names.h"
#include "inputs/symbols.h"

im_study im_survey(im_port *ports, const im_signature *signature, im_hints hints)
{
    im_study study = im_study_begin(ports, signature->input_count, hints);
    im_kinds_mark_batches(&study);
    if (hints.graph) {
        hints.study(&study);
    }
    im_names_read(&study, signature);
    im_kinds_mark_rest(&study);
    im_decoder_link(&study);
    im_config_read(&study);
    im_metadata_read(&study);
    im_symbols_link(&study);
    return study;
}
