#include "measure/worker/chain.h"

#include "host/clock.h"
#include "measure/worker/carry.h"
#include "measure/worker/tokens.h"
#include "runtime/registry.h"

static bool blame(const im_chain *chain, const im_chain_stage *stage, im_error *err)
{
    return chain->stage_count > 1
        && im_error_context(err, "stage %s", im_json_text(stage->spec, "name", "?"));
}

static bool survey(const im_chain_stage *stage, json_t *facts, im_error *err)
{
    im_buffer line = {0};
    bool ok = stage->runtime->survey(stage->spec, &line, err);
    im_json_set_text(facts, "survey", line.data);
    im_buffer_free(&line);
    return ok;
}

/* The best of a few batches, since it is a floor under every figure. */
static bool time_empty_call(const im_chain_stage *stage, json_t *facts, im_error *err)
{
    enum {
        BATCHES = 5,
        CALLS = 200
    };
    int64_t best_ns = INT64_MAX;
    bool ok = true;
    for (int batch = 0; batch < BATCHES; batch++) {
        int64_t start_ns = im_clock_ns();
        for (int call = 0; ok && call < CALLS; call++) {
            ok = stage->runtime->run_empty(stage->session, err);
        }
        int64_t elapsed_ns = im_clock_ns() - start_ns;
        best_ns = IM_MIN(best_ns, elapsed_ns);
    }
    im_json_set_number(facts, "empty_call_ns", (double)best_ns / CALLS);
    return ok;
}

static bool describe(const im_chain_stage *stage, json_t *facts, im_error *err)
{
    return stage->runtime->describe(stage->session, facts, err)
        && (!stage->runtime->run_empty || time_empty_call(stage, facts, err));
}

static bool load_stage(im_chain_stage *stage, im_question question, json_t *entry, im_error *err)
{
    json_t *facts = im_json_child_object(entry, "facts");
    if (stage->runtime->locate && !stage->runtime->locate(stage->spec, err)) {
        return false;
    }
    if (question == IM_ASK_SURVEY) {
        return survey(stage, facts, err);
    }
    if (question == IM_ASK_PLACEMENT) {
        return stage->runtime->place(stage->spec, facts, err);
    }
    int64_t start_ns = im_clock_ns();
    bool ok = stage->runtime->start(stage->spec, &stage->session, err);
    int64_t started_ns = im_clock_ns();
    ok = ok && stage->runtime->load(stage->session, err);
    int64_t loaded_ns = im_clock_ns();
    im_json_set_int(entry, "import_ns", started_ns - start_ns);
    im_json_set_int(entry, "load_ns", loaded_ns - started_ns);
    return ok && describe(stage, facts, err);
}

/* The steps of an episode go through a table that stands in for the stage's runtime. */
static const im_runtime *stand_in_for(const im_chain_stage *stage)
{
    return json_object_get(stage->spec, "carries") ? &im_carrying
         : json_object_get(stage->spec, "decoder") ? &im_token_steps
                                                   : stage->runtime;
}

bool im_chain_load(im_chain *chain, json_t *stages, json_t *loaded, im_error *err)
{
    chain->spec = json_incref(stages);
    chain->stage_count = json_array_size(stages);
    chain->stages = im_alloc(chain->stage_count, sizeof *chain->stages);
    for (size_t i = 0; i < chain->stage_count; i++) {
        im_chain_stage *stage = &chain->stages[i];
        stage->spec = json_array_get(stages, i);
        const char *name = im_json_text(stage->spec, "runtime", "");
        stage->runtime = im_runtime_named(name);
        stage->wires = json_object_get(stage->spec, "wires");
        json_array_append_new(loaded, json_object());
        if (!stage->runtime) {
            return im_fail(err, "this worker has no runtime \"%s\"; rebuild infermeter", name);
        }
    }
    /* Native stages come first. A process has one C++ library, and a wheel's import would bring in
     * the system's, which can be too old for them. */
    for (int hosted = 0; hosted < 2; hosted++) {
        for (size_t i = 0; i < chain->stage_count; i++) {
            im_chain_stage *stage = &chain->stages[i];
            if ((stage->runtime->host_options != NULL) != hosted) {
                continue;
            }
            stage->runtime = chain->question ? stage->runtime : stand_in_for(stage);
            chain->readies |= stage->runtime->ready != NULL;
            if (!load_stage(stage, chain->question, json_array_get(loaded, i), err)) {
                return blame(chain, stage, err);
            }
        }
    }
    return true;
}

/* A wired stage is bound within each call; here it only gets room for its views. */
static bool bind_stage(im_chain_stage *stage, size_t set_count, im_error *err)
{
    size_t wires = json_array_size(stage->wires);
    size_t most = 0;
    for (size_t set = 0; set < set_count; set++) {
        most = IM_MAX(most, stage->sets[set].count);
        if (!wires && !stage->runtime->bind(stage->session, set, &stage->sets[set], err)) {
            return false;
        }
    }
    stage->fed.items = im_realloc(stage->fed.items, most + wires, sizeof(im_tensor));
    return true;
}

bool im_chain_bind(im_chain *chain, im_tensors **sets, size_t set_count, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; i < chain->stage_count; i++) {
        im_chain_stage *stage = &chain->stages[i];
        im_tensors *former = stage->sets;
        stage->sets = sets[i];
        ok = ok && (bind_stage(stage, set_count, err) || blame(chain, stage, err));
        for (size_t set = 0; set < chain->set_count; set++) {
            im_tensors_free(&former[set]);
        }
        free(former);
    }
    chain->set_count = set_count;
    return ok;
}

static bool follow(im_chain *chain, const json_t *wire, im_tensors *fed, im_error *err)
{
    im_chain_stage *source = &chain->stages[im_json_int(wire, "stage", 0)];
    if (!source->outputs && !source->runtime->outputs(source->session, &source->outputs, err)) {
        return false;
    }
    const char *name = im_json_text(wire, "output", NULL);
    size_t position = (size_t)im_json_int(wire, "output", 0);
    const im_tensor *output = name ? im_tensors_find(source->outputs, name)
                            : position < source->outputs->count ? &source->outputs->items[position]
                                                                : NULL;
    const char *input = im_json_text(wire, "input", "");
    if (!output) {
        return im_fail(err, "stage %s gave no output to feed \"%s\" with; check the output's name",
                       im_json_text(source->spec, "name", "?"), input);
    }
    im_tensor *view = im_tensors_find(fed, input);
    view = view ? view : &fed->items[fed->count++];
    *view = *output;
    view->name = (char *)input;
    return true;
}

static bool feed(im_chain *chain, im_chain_stage *stage, size_t set, im_error *err)
{
    for (stage->fed.count = 0; stage->fed.count < stage->sets[set].count; stage->fed.count++) {
        stage->fed.items[stage->fed.count] = stage->sets[set].items[stage->fed.count];
    }
    for (size_t i = 0; i < json_array_size(stage->wires); i++) {
        if (!follow(chain, json_array_get(stage->wires, i), &stage->fed, err)) {
            return false;
        }
    }
    return stage->runtime->bind(stage->session, 0, &stage->fed, err);
}

bool im_chain_ready(im_chain *chain, size_t set, im_error *err)
{
    for (im_chain_stage *stage = chain->stages; stage < chain->stages + chain->stage_count;
         stage++) {
        if (stage->runtime->ready && !stage->runtime->ready(stage->session, set, err)) {
            return blame(chain, stage, err);
        }
    }
    return true;
}

bool im_chain_run(im_chain *chain, size_t index, size_t set, im_error *err)
{
    im_chain_stage *stage = &chain->stages[index];
    stage->outputs = NULL;
    bool ok = stage->wires && json_array_size(stage->wires)
                ? feed(chain, stage, set, err) && stage->runtime->run(stage->session, 0, err)
                : stage->runtime->run(stage->session, set, err);
    return ok || blame(chain, stage, err);
}
