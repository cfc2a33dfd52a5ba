#include "inputs/survey.h"

#include "inputs/config.h"
#include "inputs/decoder.h"
#include "inputs/kinds.h"
#include "inputs/metadata.h"
#include "inputs/names.h"
#include "inputs/registry.h"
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

im_study im_survey_alone(const im_signature *signature, const im_model_file *file)
{
    im_port *ports = im_memdup(signature->inputs, signature->input_count * sizeof *ports);
    for (size_t i = 0; i < signature->input_count; i++) {
        ports[i].shape = ports[i].has_shape ? ports[i].shape : (im_shape){2, {-1, -1}};
        ports[i].has_shape = true;
    }
    return im_survey(ports, signature, im_hints_of(file));
}
