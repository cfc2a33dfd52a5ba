/* The queue, the instances' loop and the search, on a fake clock and against queueing theory. The
 * clock and the crew defined here take the place of the real ones. */
#include "unit.h"

#include "analysis/analysis.h"
#include "base/random.h"
#include "host/clock.h"
#include "measure/worker/instance.h"
#include "workload/capacity/layouts.h"
#include "workload/capacity/rate.h"
#include "workload/capacity/search.h"

#include <math.h>

#define assert_near(value, expected, share)                                                        \
    do {                                                                                           \
        if (!(fabs((value) / (expected) - 1) <= (share))) {                                        \
            fail_msg("%s is %g, and not within %g of %g", #value, (double)(value), share,          \
                     (double)(expected));                                                          \
        }                                                                                          \
    } while (0)

static const double MS = 1e6;

/* A call takes (fixed + each x its batch) x (serial + (1 - serial) / threads). */
typedef struct {
    double fixed_ns, each_ns;
    double serial;
    bool exponential;
    double oversleep_ns;
    size_t dies_in_crew; /* counted from 1 */
    double load_ns;
    double odd_crews_slower;            /* as a share */
    double slow_from_ns, slow_until_ns; /* calls then take half as long again */
} machine;

static struct {
    machine machine;
    int64_t now_ns;
    im_random random;
    im_queue *queue;
    size_t crews, alive;
} world;

int64_t im_clock_ns(void)
{
    return world.now_ns += 2000;
}

int64_t im_clock_cpu_ns(void)
{
    return 0;
}

void im_clock_sleep_until(int64_t deadline_ns)
{
    if (deadline_ns > world.now_ns) {
        world.now_ns = deadline_ns + (int64_t)world.machine.oversleep_ns;
    }
}

double im_clock_grain_ns(void)
{
    return 1;
}

static void begin(machine m)
{
    free(world.queue);
    memset(&world, 0, sizeof world);
    world.machine = m;
    world.random = im_random_named(1, "world");
    world.queue = im_alloc(1, sizeof(im_queue) + IM_MOST_QUEUED * sizeof(im_queued));
}

static double mean_call_ns(size_t threads, size_t size)
{
    const machine *m = &world.machine;
    return (m->fixed_ns + m->each_ns * (double)size)
         * (m->serial + (1 - m->serial) / (double)threads);
}

static int64_t draw_call_ns(size_t threads, size_t size)
{
    const machine *m = &world.machine;
    double luck = m->exponential ? -log(1 - im_random_uniform(&world.random)) : 1;
    bool slow = m->slow_from_ns <= (double)world.now_ns && (double)world.now_ns < m->slow_until_ns;
    double pace = (slow ? 1.5 : 1) * (1 + (double)(world.crews % 2) * m->odd_crews_slower);
    return (int64_t)(pace * luck * mean_call_ns(threads, size));
}

struct im_crew {
    im_layout layout;
};

bool im_crew_open(const im_job *job, im_layout layout, const im_cores *cores,
                  const im_limits *limits, im_crew **crew, im_error *err)
{
    (void)job, (void)cores, (void)limits, (void)err;
    *crew = im_memdup(&(im_crew){layout}, sizeof **crew);
    world.now_ns += (int64_t)world.machine.load_ns;
    world.crews++;
    world.alive++;
    return true;
}

bool im_crew_bind(im_crew *crew, const im_batch_job *batches, size_t count, im_error *err)
{
    (void)crew, (void)err;
    for (size_t i = 0; i < count; i++) {
        world.queue->shapes[i] = (im_batch_shape){batches[i].size, i, 1};
    }
    return true;
}

im_queue *im_crew_queue(const im_crew *crew)
{
    (void)crew;
    return world.queue;
}

bool im_crew_serve(im_crew *crew, double expected_ns, im_error *err)
{
    (void)expected_ns;
    im_queue *queue = world.queue;
    int64_t free_ns[IM_MOST_INSTANCES] = {0};
    int64_t late_ns[IM_MOST_INSTANCES] = {0};
    size_t first = 0;
    queue->instances = crew->layout.instances;
    queue->next = 0;
    queue->overrun = false;
    for (im_batch batch; im_queue_take(queue, free_ns[first], &batch);) {
        int64_t start_ns = batch.ready_ns > free_ns[first]
                             ? batch.ready_ns + (int64_t)world.machine.oversleep_ns
                             : free_ns[first];
        late_ns[first] = start_ns - IM_MAX(batch.ready_ns, free_ns[first] - late_ns[first]);
        size_t padded = queue->shapes[im_queue_set(queue, &batch)].size;
        free_ns[first] = start_ns + draw_call_ns(crew->layout.threads, padded);
        im_queue_served(queue, &batch, start_ns, free_ns[first], late_ns[first]);
        for (size_t i = 0; i < queue->instances; i++) {
            first = free_ns[i] < free_ns[first] ? i : first;
        }
    }
    world.now_ns += free_ns[first];
    return world.crews != world.machine.dies_in_crew || im_fail(err, "it died");
}

im_series im_crew_loading(const im_crew *crew)
{
    (void)crew;
    return (im_series){.load_ns = MS};
}

uint64_t im_crew_peak_bytes(const im_crew *crew)
{
    return crew->layout.instances << 20;
}

im_status im_crew_close(im_crew *crew)
{
    free(crew);
    world.alive--;
    return IM_STATUS_CRASHED;
}

/* Theory. Rates are per nanosecond. */

typedef double survival(double t, size_t servers, double arriving, double service_ns);

static double erlang_c(size_t servers, double offered)
{
    double blocked = 1;
    for (size_t k = 1; k <= servers; k++) {
        blocked = offered * blocked / ((double)k + offered * blocked);
    }
    return blocked / (1 - offered / (double)servers * (1 - blocked));
}

static double mmc_beyond(double t, size_t servers, double arriving, double service_ns)
{
    double spare = (double)servers - 1 - arriving * service_ns;
    double x = t / service_ns;
    return exp(-x)
         + erlang_c(servers, arriving * service_ns) * (exp(-x) - exp(-x * (1 + spare))) / spare;
}

/* Erlang's sum for the waiting time. */
static double md1_beyond(double t, size_t servers, double arriving, double service_ns)
{
    (void)servers;
    double sum = 0;
    for (int k = 0; k * service_ns <= t - service_ns; k++) {
        double x = arriving * (k * service_ns - (t - service_ns));
        sum += pow(x, k) / tgamma(k + 1) * exp(-x);
    }
    return 1 - (1 - arriving * service_ns) * sum;
}

static double p99_of(survival *beyond, size_t servers, double arriving, double service_ns)
{
    double t = service_ns;
    while (beyond(t, servers, arriving, service_ns) > 0.01) {
        t *= 1.001;
    }
    return t;
}

/* Requests a second. */
static double mmc_capacity(im_layout layout, double limit_ns)
{
    double service_ns = mean_call_ns(layout.threads, 1);
    double busy = 0.9993;
    while (busy > 0.01
           && mmc_beyond(limit_ns, layout.instances, busy * (double)layout.instances / service_ns,
                         service_ns)
                  > 0.01) {
        busy -= 0.001;
    }
    return busy > 0.01 ? 1e9 * busy * (double)layout.instances / service_ns : 0;
}

/* The real loop of an instance. */

static bool run_fake(void *session, size_t set, im_error *err)
{
    (void)session, (void)err;
    world.now_ns += draw_call_ns(1, world.queue->shapes[set].size);
    return true;
}

static const im_runtime fake = {.name = "fake", .run = run_fake};

static void serve_alone(void)
{
    im_chain chain = {.stages = &(im_chain_stage){.runtime = &fake}, .stage_count = 1};
    world.queue->instances = 1;
    world.queue->patience_ns = INT64_MAX;
    for (size_t i = 0; i < world.queue->batch_size; i++) {
        world.queue->shapes[i] = (im_batch_shape){i + 1, i, 1};
    }
    assert_true(im_instances_serve(&chain, world.queue, 1, &(im_error){0}));
}

static im_trial serve_poisson(double rate, size_t count)
{
    im_load load = im_load_draw(&(im_arrivals){0}, 0, 1, count, 0);
    load.rate = rate;
    world.queue->count = count;
    world.queue->batch_size = 1;
    im_load_write(&load, 0, world.queue);
    free(load.gaps);
    serve_alone();
    return im_trial_read(world.queue, 0);
}

TEST(an_instance_with_constant_calls_is_md1)
{
    begin((machine){.fixed_ns = 10 * MS, .oversleep_ns = 100e3});
    im_trial trial = serve_poisson(60, 100000);
    assert_near(im_times_mean(trial.response), 10 * MS * (1 + 0.6 / (2 * (1 - 0.6))), 0.03);
    assert_near(im_times_percentile(trial.response, 0.99), p99_of(md1_beyond, 1, 60e-9, 10 * MS),
                0.06);
    assert_near(im_times_mean(trial.service), 10 * MS, 0.001);
    assert_near(im_trial_rate(&trial), 60, 0.001);
    assert_true(im_trial_spoilt_by_ns(&trial) == 0);
    im_trial_free(&trial);
}

TEST(an_instance_that_wakes_late_knows_what_that_cost)
{
    begin((machine){.fixed_ns = 10 * MS});
    im_trial punctual = serve_poisson(60, 2000);
    begin((machine){.fixed_ns = 10 * MS, .oversleep_ns = 20 * MS});
    im_trial late = serve_poisson(60, 2000);
    assert_near(im_times_mean(late.response) - im_times_mean(late.late),
                im_times_mean(punctual.response), 0.01);
    assert_true(im_trial_spoilt_by_ns(&late) > 10 * MS);
    im_trial_free(&punctual);
    im_trial_free(&late);
}

static void check_batches(int64_t wait_ms, const double *starts_ms, const uint32_t *sizes)
{
    static const double due_ms[] = {0, 1, 2, 3, 4, 5, 100, 103};
    begin((machine){.fixed_ns = 10 * MS});
    world.queue->count = IM_COUNT(due_ms);
    world.queue->batch_size = 4;
    world.queue->batch_wait_ns = wait_ms * (int64_t)MS;
    for (size_t i = 0; i < IM_COUNT(due_ms); i++) {
        world.queue->requests[i].due_ns = (int64_t)(due_ms[i] * MS);
    }
    serve_alone();
    for (size_t i = 0; i < IM_COUNT(due_ms); i++) {
        assert_true(fabs((double)world.queue->requests[i].start_ns / MS - starts_ms[i]) < 0.05);
        assert_int_equal(world.queue->requests[i].call_size, sizes[i]);
    }
}

TEST(a_batch_takes_what_is_queued_up_to_its_size_and_its_wait)
{
    check_batches(0, (double[]){0, 10, 10, 10, 10, 20, 100, 110},
                  (uint32_t[]){1, 4, 0, 0, 0, 1, 1, 1});
    check_batches(5, (double[]){3, 3, 3, 3, 13, 13, 105, 105},
                  (uint32_t[]){4, 0, 0, 0, 2, 0, 2, 0});
}

/* The whole method, for one case. */

typedef struct {
    im_contender contender;
    im_job job;
    im_job_stage stage;
    im_method method;
    im_cores cores;
    im_arrivals arrivals;
    im_limits limits;
    im_study study;
    im_case *record;
} rig;

static void set_up(rig *r, size_t cores, im_layout_wish wish, size_t largest_batch, double p99_ns)
{
    *r = (rig){im_contender_of(0),
               {&r->stage, .stage_count = 1},
               {.runtime = &fake},
               .cores = {.count = cores, .usable = cores}};
    im_contender *c = &r->contender;
    im_layouts_add(wish, cores, false, &c->layouts, &c->layout_count);
    for (size_t size = 1; size <= largest_batch; size = im_batch_size_after(size)) {
        c->batches[c->batch_count++] = (im_batch_job){size, &r->job};
        if (!(size & (size - 1))) {
            *IM_PUSH(c->batch_sizes, c->batch_size_count) = size;
        }
    }
    r->method.gate = (im_gate){.demands = {{IM_AT_MOST, &im_statistics[IM_P99], p99_ns / MS}},
                               .demand_count = p99_ns > 0};
    r->study = (im_study){c,
                          1,
                          .arrivals = &r->arrivals,
                          .goal = im_goal_of(&r->method.gate),
                          .method = &r->method,
                          .cores = &r->cores,
                          .group = im_group_create(""),
                          .limits = &r->limits,
                          .budget_ns = 45e9};
    r->study.group->level = 0.95;
    r->record = im_group_add_case(r->study.group, "case", "capacity", NULL);
}

/* A rate of 0 is the search. */
static void measure(rig *r, double rate)
{
    if (rate > 0) {
        im_measure_rate(&r->study, rate);
    } else {
        im_search_capacity(&r->study);
    }
    im_analyse_group(r->study.group);
    assert_int_equal(world.alive, 0);
}

static void tear_down(rig *r)
{
    im_contender_free(&r->contender);
    im_group_free(r->study.group);
}

TEST(instances_with_exponential_calls_are_mmc)
{
    for (size_t servers = 1; servers <= 16; servers *= 4) {
        rig r;
        double offered = 0.7 * (double)servers;
        begin((machine){.fixed_ns = 5 * MS, .serial = 1, .exponential = true});
        set_up(&r, servers, (im_layout_wish){servers, 1, 0}, 1, 0);
        r.method.iterations = 20000;
        measure(&r, offered / 5e-3);
        double waiting_ns = erlang_c(servers, offered) * 5 * MS / ((double)servers - offered);
        assert_near(r.record->summary.mean_ns, 5 * MS + waiting_ns, 0.05);
        assert_near(r.record->summary.p99_ns,
                    p99_of(mmc_beyond, servers, offered / (5 * MS), 5 * MS), 0.08);
        assert_near(r.record->stages[0].summary.mean_ns, waiting_ns, 0.15);
        assert_near(r.record->stages[1].summary.mean_ns, 5 * MS, 0.02);
        assert_near(r.contender.served_per_second, offered / 5e-3, 0.01);
        tear_down(&r);
    }
}

/* Some 600 requests, whose p99 would swing widely if their draw were left to chance. */
TEST(a_short_run_has_the_tail_of_the_long_run)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        rig r;
        begin((machine){.fixed_ns = 10 * MS, .serial = 1});
        set_up(&r, 1, (im_layout_wish){0}, 1, 0);
        r.arrivals.seed = seed;
        r.study.budget_ns = 10e9;
        measure(&r, 60);
        assert_near(r.record->summary.p99_ns, p99_of(md1_beyond, 1, 60e-9, 10 * MS), 0.12);
        tear_down(&r);
    }
}

/* The limit rules out few threads, and Amdahl's law many. */
TEST(the_search_finds_the_best_setting_on_4_to_128_cores)
{
    static const struct {
        size_t cores;
        double limit_ms;
    } machines[] = {{4, 200}, {4, 45}, {12, 50}, {32, 35}, {128, 50}};
    for (size_t i = 0; i < IM_COUNT(machines); i++) {
        rig r;
        double limit_ns = machines[i].limit_ms * MS;
        begin((machine){.fixed_ns = 16 * MS, .serial = 0.15, .exponential = true});
        set_up(&r, machines[i].cores, (im_layout_wish){0}, 1, limit_ns);
        r.study.budget_ns = machines[i].cores > 16 ? 20e9 : 200e9;
        measure(&r, 0);
        double best = 0;
        for (size_t threads = 1; threads <= machines[i].cores; threads *= 2) {
            best = fmax(best, mmc_capacity((im_layout){machines[i].cores / threads, threads, false},
                                           limit_ns));
        }
        double own = mmc_capacity(r.contender.winner->layout, limit_ns);
        assert_int_equal(r.record->status, IM_STATUS_OK);
        assert_near(own, best, 0.03);
        assert_near(r.contender.capacity.ratio, own, 0.15);
        /* The upper end rests on a simulation, which is good to about 1%. */
        assert_true(r.contender.capacity.low < own && own < 1.01 * r.contender.capacity.high);
        assert_true(r.record->summary.p99_ns <= limit_ns);
        assert_near(r.contender.served_per_second, r.contender.capacity.ratio, 0.03);
        tear_down(&r);
    }
}

TEST(the_capacity_of_md1_is_found_from_a_tight_limit_to_a_loose_one)
{
    static const double rates[] = {10, 40, 70};
    for (size_t i = 0; i < IM_COUNT(rates); i++) {
        rig r;
        begin((machine){.fixed_ns = 10 * MS, .serial = 1});
        set_up(&r, 1, (im_layout_wish){0}, 1, p99_of(md1_beyond, 1, rates[i] / 1e9, 10 * MS));
        measure(&r, 0);
        assert_near(r.contender.capacity.ratio, rates[i], i ? 0.1 : 0.25);
        assert_true(r.contender.capacity.low < rates[i] && rates[i] < r.contender.capacity.high);
        tear_down(&r);
    }
}

/* The spell spoils a pilot or a confirmation, and is over before the last one begins. */
TEST(the_search_recovers_from_a_slow_spell)
{
    double limit_ns = p99_of(md1_beyond, 1, 180e-9, 4 * MS);
    for (int from_s = 0; from_s < 20; from_s += 3) {
        rig r;
        begin((machine){.fixed_ns = 4 * MS,
                        .serial = 1,
                        .load_ns = 1e9,
                        .slow_from_ns = from_s * 1e9,
                        .slow_until_ns = (from_s + 12) * 1e9});
        set_up(&r, 1, (im_layout_wish){0}, 1, limit_ns);
        measure(&r, 0);
        assert_near(r.contender.capacity.ratio, 180, 0.1);
        assert_true(180 < r.contender.capacity.high);
        /* At the lower end, the slow machine would just keep the limit. */
        double strain = p99_of(md1_beyond, 1, r.contender.capacity.low / 1e9, 6 * MS) / limit_ns;
        assert_true(0.7 < strain && strain <= 1);
        assert_true((double)world.now_ns < 1.7 * r.study.budget_ns);
        tear_down(&r);
    }
}

/* Full batches are rare at the rate that is kept, so few crews have their own. */
TEST(crews_that_differ_by_40_percent_give_a_wide_interval)
{
    for (int limit_ms = 40; limit_ms <= 80; limit_ms += 10) {
        rig r;
        begin((machine){3 * MS, 3 * MS, .serial = 1, .odd_crews_slower = 0.4});
        set_up(&r, 2, (im_layout_wish){.threads = 1}, 16, limit_ms * MS);
        measure(&r, 0);
        assert_true(r.contender.capacity.high > 1.3 * r.contender.capacity.low);
        tear_down(&r);
    }
}

TEST(batches_are_chosen_where_they_help)
{
    static const struct {
        double fixed_ms, each_ms, limit_ms;
        size_t batch;
        double capacity;
    } models[] = {{8, 1, 0, 16, 4 * 16 / 24e-3}, {0, 9, 0, 1, 4 / 9e-3}, {0, 9, 60, 1, 0}};
    for (size_t i = 0; i < IM_COUNT(models); i++) {
        rig r;
        begin((machine){models[i].fixed_ms * MS, models[i].each_ms * MS, .serial = 1});
        set_up(&r, 4, (im_layout_wish){.threads = 1}, 16, models[i].limit_ms * MS);
        measure(&r, 0);
        assert_int_equal(im_json_int(r.record->params, "batch_size", 0), models[i].batch);
        if (models[i].capacity > 0) {
            assert_near(r.contender.capacity.ratio, models[i].capacity, 0.001);
        }
        tear_down(&r);
    }
    rig r;
    begin((machine){8 * MS, MS, .serial = 1});
    set_up(&r, 4, (im_layout_wish){.threads = 1}, 16, 30 * MS);
    measure(&r, 0);
    assert_true(r.contender.capacity.ratio > 2 * 4 / 9e-3 && r.record->summary.p99_ns <= 30 * MS);
    tear_down(&r);
}

TEST(a_limit_on_memory_rules_out_settings)
{
    rig r;
    begin((machine){.fixed_ns = 10 * MS, .serial = 0.5});
    set_up(&r, 8, (im_layout_wish){0}, 1, 0);
    r.study.goal.most_bytes = 3 << 20;
    measure(&r, 0);
    assert_int_equal(im_json_int(r.record->params, "instances", 0), 2);
    tear_down(&r);
}

static void check_failure(machine m, double p99_ns, double rate, im_status status,
                          const char *words)
{
    rig r;
    begin(m);
    set_up(&r, 4, (im_layout_wish){0}, 1, p99_ns);
    measure(&r, rate);
    assert_int_equal(r.record->status, status);
    assert_contains(r.record->error, words);
    assert_int_equal(r.record->summary.sample_count, 0);
    assert_true(isnan(r.contender.capacity.ratio));
    tear_down(&r);
}

TEST(what_cannot_be_measured_has_no_figure)
{
    machine m = {.fixed_ns = 16 * MS, .serial = 0.5};
    check_failure(m, 5 * MS, 0, IM_STATUS_FAILED,
                  "the best possible p99 is 10.0 ms, with 1 instance x 4 threads");
    check_failure(m, 0, 260, IM_STATUS_FAILED, "cannot keep up with 260/s: it served 2");
    check_failure(m, 0, 2500, IM_STATUS_FAILED, "cannot keep up");
    assert_true(world.now_ns < 6000 * MS);
    m.oversleep_ns = 20 * MS;
    check_failure(m, 0, 50, IM_STATUS_FAILED, "withheld");
    check_failure(m, 45 * MS, 0, IM_STATUS_FAILED, "withheld");
    m.oversleep_ns = 0;
    for (m.dies_in_crew = 2; m.dies_in_crew < 9; m.dies_in_crew += 3) {
        check_failure(m, 45 * MS, 0, IM_STATUS_CRASHED, "it died");
    }
}

TEST(layouts_fill_the_machine)
{
    for (size_t cores = 1; cores <= 256; cores++) {
        im_layout *layouts = NULL;
        size_t count = 0;
        im_layouts_add((im_layout_wish){0}, cores, false, &layouts, &count);
        assert_true(count <= 10);
        assert_int_equal(layouts[0].instances, cores);
        assert_int_equal(layouts[count - 1].threads, cores);
        for (size_t i = 0; i < count; i++) {
            size_t used = layouts[i].instances * layouts[i].threads;
            assert_true(used <= cores && 4 * used >= 3 * cores);
        }
        free(layouts);
    }
}

TEST(instances_get_whole_cores_of_one_package)
{
    setenv("HWLOC_SYNTHETIC", "pack:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)", 1);
    im_cores all = im_cores_find(NULL, 0);
    im_cores pinned = im_cores_find((int[]){0, 4, 6}, 3);
    unsetenv("HWLOC_SYNTHETIC");
    im_core share = im_cores_share(&all, 1, 2);
    assert_int_equal(all.count, 4);
    assert_int_equal(share.cpu_count, 4);
    assert_memory_equal(share.cpus, ((int[]){2, 6, 3, 7}), 4 * sizeof(int));
    assert_int_equal(pinned.count, 2);
    assert_int_equal(pinned.items[1].cpu_count, 1);
    assert_int_equal(pinned.items[1].cpus[0], 6);
    free(share.cpus);
    im_cores_free(&all);
    im_cores_free(&pinned);
}

TEST(a_file_of_arrivals_keeps_its_bursts)
{
    static const char *const same[] = {"\"10\"\n10.5;a\n10.5\n13\n",
                                       "time,path\n13,1\n10,2\n10.5,3\n10.5,4",
                                       "# log\n1e1 GET\n\n 10.5\t1\n10.5,7\n13.0\n"};
    static const char *const bad[] = {"",
                                      "3\n3\n",
                                      "1\nsoon\n",
                                      "1,5\n2,5\n",
                                      "1\nnan\n",
                                      "12:00:01\n12:00:02\n",
                                      "t,n\n\"1,200.5\",1\n2\n3\n",
                                      "1\n#N/A\n3\n"};
    for (size_t i = 0; i < IM_COUNT(same) + IM_COUNT(bad); i++) {
        im_arrivals arrivals = {0};
        bool good = i < IM_COUNT(same);
        assert_int_equal(
            im_arrivals_parse(good ? same[i] : bad[i - IM_COUNT(same)], &arrivals, &(im_error){0}),
            good);
        if (good) {
            assert_true(arrivals.count == 4 && arrivals.rate == 1);
            assert_memory_equal(arrivals.gaps, ((double[]){1, 0.5, 0, 2.5}), 4 * sizeof(double));
        }
        free(arrivals.gaps);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instance_with_constant_calls_is_md1),
        cmocka_unit_test(an_instance_that_wakes_late_knows_what_that_cost),
        cmocka_unit_test(a_batch_takes_what_is_queued_up_to_its_size_and_its_wait),
        cmocka_unit_test(instances_with_exponential_calls_are_mmc),
        cmocka_unit_test(a_short_run_has_the_tail_of_the_long_run),
        cmocka_unit_test(the_search_finds_the_best_setting_on_4_to_128_cores),
        cmocka_unit_test(the_capacity_of_md1_is_found_from_a_tight_limit_to_a_loose_one),
        cmocka_unit_test(the_search_recovers_from_a_slow_spell),
        cmocka_unit_test(crews_that_differ_by_40_percent_give_a_wide_interval),
        cmocka_unit_test(batches_are_chosen_where_they_help),
        cmocka_unit_test(a_limit_on_memory_rules_out_settings),
        cmocka_unit_test(what_cannot_be_measured_has_no_figure),
        cmocka_unit_test(layouts_fill_the_machine),
        cmocka_unit_test(instances_get_whole_cores_of_one_package),
        cmocka_unit_test(a_file_of_arrivals_keeps_its_bursts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
