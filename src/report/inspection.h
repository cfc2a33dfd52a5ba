/* What `inspect` shows of a model and of the inputs chosen for it. */
#pragma once

#include "document/document.h"
#include "workload/model/feeding.h"

/* `typed` is the model's name as the user gave it. */
void im_inspection_model(const im_model *model, const char *typed, im_document *document);
/* `label` names the point of a sweep, or is empty. */
void im_inspection_choice(const im_feeding *feeding, const char *label, im_document *document);
