/* Chooses and makes the tensors that a model is called with. */
#pragma once

#include "format/format.h"

typedef struct im_inputs im_inputs;
typedef struct im_guess im_guess;

/* Settles every input's type, shape and values without making them. `file`, which may be NULL, is
 * studied if it has a graph. Otherwise, if the signature lists no inputs, they are those that the
 * request names, in the order of their positions. A port of unknown type takes that of its file,
 * int64 for a range of whole numbers, else float32. The arguments must outlive the choice. */
bool im_inputs_choose(const im_signature *signature, const im_model_file *file,
                      const im_input_request *request, im_inputs **inputs, im_error *err);

/* Fails if the request has a name, or a batch size, that none of these choices had a use for. */
bool im_inputs_check_used(const im_inputs *const *choices, size_t count, im_error *err);

/* Fails if the request has a batch size that this model's inputs cannot take. */
bool im_inputs_check_batch(const im_inputs *inputs, im_error *err);
/* How many parts of the request this choice had no use for. */
size_t im_inputs_unused_count(const im_inputs *inputs);
/* Whether a tensor that was made for another model's input can stand in for this one's without
 * overriding a size or value that the user gave. */
bool im_inputs_can_borrow(const im_inputs *inputs, size_t input, const im_inputs *lender,
                          size_t lent, const im_shape *shape);

/* Takes up the guess, and checks that every set can be made with it. */
bool im_inputs_settle(im_inputs *inputs, const im_guess *guess, im_error *err);

/* Sets are used in turn; there is at least one. The same seed gives the same tensors. */
size_t im_inputs_set_count(const im_inputs *inputs);
bool im_inputs_make(const im_inputs *inputs, size_t set, im_tensors *tensors, im_error *err);

/* The same for one more set like those that the request supplied, which is not kept. */
bool im_inputs_make_with(im_inputs *inputs, const im_tensors *supplied, im_tensors *tensors,
                         im_error *err);

/* How many examples a call on the first set holds. */
int64_t im_inputs_batch_size(const im_inputs *inputs);
int64_t im_inputs_batch_size_of(const im_inputs *inputs, size_t set);
/* Whether any input's values are drawn at random. */
bool im_inputs_has_noise(const im_inputs *inputs);
/* The file of the set's largest tensor, or what the request calls those it supplied; NULL
 * if all are generated. */
const char *im_inputs_source(const im_inputs *inputs, size_t set);

void im_inputs_free(im_inputs *inputs);
