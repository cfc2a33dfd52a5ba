/* Makes a study, from the surest source to the least: the graph, names, then places. */
#pragma once

#include "inputs/study.h"

/* Takes over the ports, which stand for the signature's inputs. */
im_study im_survey(im_port *ports, const im_signature *signature, im_hints hints);
