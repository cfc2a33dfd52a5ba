#include "inputs/decoder.h"

#include "inputs/names.h"

/* In a model that also has an encoder, the decoder's inputs say so or the encoder's do. */
static bool feeds_decoder(const im_study *study, size_t input, bool labelled)
{
    const char *name = study->ports[input].name;
    return labelled ? im_name_suggests(name, "decoder") : !im_name_suggests(name, "encoder cross");
}

static void mark_step(im_study *study, size_t input)
{
    im_role role = study->clues[input].role;
    size_t rank = study->ports[input].shape.rank;
    bool ids = (role == IM_ROLE_INDEX && rank == 2) || (role == IM_ROLE_POSITION && rank >= 1);
    bool embeddings = role == IM_ROLE_NONE && rank == 3 && !study->step.divisor;
    size_t position = ids ? rank - 1 : 1;
    im_axis *axis = &study->axes[IM_AXIS_ID(input, position)];
    if (!ids && !embeddings) {
        return;
    }
    if (axis->kind == IM_AXIS_TOKENS || axis->kind == IM_AXIS_OTHER) {
        axis->kind = IM_AXIS_STEP;
    }
    if (!study->step.divisor && (axis->kind == IM_AXIS_STEP || axis->kind == IM_AXIS_UNKNOWN)) {
        study->step = im_study_size(study, input, position);
    }
}

/* A mask over another input's length, such as an encoder's, does not span the cache. */
static bool masks_another(const im_study *study, im_axis_id id)
{
    const im_axis *axis = &study->axes[id];
    for (size_t i = 0; i < axis->link_count; i++) {
        const im_link *link = &study->links[axis->links[i]];
        im_axis_id other = im_size_axis(link->left.a == id ? link->right : link->left);
        if (other && link->kind == IM_LINK_GRAPH && study->axes[other].kind > IM_AXIS_PAST
            && IM_AXIS_INPUT(other) != IM_AXIS_INPUT(id)
            && !im_role_is_about_tokens(study->clues[IM_AXIS_INPUT(other)].role)) {
            return true;
        }
    }
    return false;
}

static void mark_context(im_study *study, size_t input)
{
    im_role role = study->clues[input].role;
    size_t rank = study->ports[input].shape.rank;
    im_axis_id last = IM_AXIS_ID(input, rank - 1);
    if (rank < 2 || !im_study_is_free(study, last) || masks_another(study, last)
        || (role != IM_ROLE_MASK && role != IM_ROLE_GATE && role != IM_ROLE_BIAS)) {
        return;
    }
    study->axes[last].kind = IM_AXIS_CONTEXT;
    im_study_link(study, (im_link){IM_LINK_CONTEXT, im_size_of_axis(last),
                                   im_size_plus(im_size_of_axis(study->past), study->step), NULL});
    if (rank > 2 && study->axes[last - 1].kind > IM_AXIS_PAST) {
        study->axes[last - 1].kind = IM_AXIS_STEP;
    }
}

static void study_decoder(im_study *study)
{
    bool labelled = false;
    for (im_axis_id axis = (im_axis_id)(study->count * IM_MAX_RANK); axis > 0; axis--) {
        study->past = study->axes[axis].kind == IM_AXIS_PAST ? axis : study->past;
    }
    for (size_t i = 0; i < study->count; i++) {
        labelled = labelled
                || (study->clues[i].role == IM_ROLE_INDEX
                    && im_name_suggests(study->ports[i].name, "decoder"));
    }
    for (size_t i = 0; study->past && i < study->count; i++) {
        if (feeds_decoder(study, i, labelled)) {
            mark_step(study, i);
        }
    }
    for (size_t i = 0; study->past && i < study->count; i++) {
        if (feeds_decoder(study, i, labelled)) {
            mark_context(study, i);
        }
    }
}

/* Positions count on from the cache, and must stay inside their table. */
static void limit_positions(im_study *study)
{
    for (size_t i = 0; i < study->count; i++) {
        const im_clue *clue = &study->clues[i];
        size_t rank = study->ports[i].shape.rank;
        if (clue->role == IM_ROLE_POSITION && rank && im_size_is_number(clue->extent)) {
            im_size count = im_study_size(study, i, rank - 1);
            count = study->past ? im_size_plus(im_size_of_axis(study->past), count) : count;
            im_study_link(study, (im_link){IM_LINK_LIMIT, count,
                                           im_size_minus(clue->extent, im_size_of(clue->offset)),
                                           clue->evidence});
        }
    }
}

void im_decoder_link(im_study *study)
{
    study_decoder(study);
    limit_positions(study);
}
