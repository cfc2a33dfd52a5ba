/* Makes a study, from the surest source to the least: the graph, names, then places. */
#pragma once

#include "format/format.h"
#include "inputs/study.h"

/* Takes over the ports, which stand for the signature's inputs. */
im_study im_survey(im_port *ports, const im_signature *signature, im_hints hints);
/* Of a model of which nothing has been asked yet. An input of unknown rank is taken to have two
 * free axes. */
im_study im_survey_alone(const im_signature *signature, const im_model_file *file);
