// A program that embeds libinfermeter, as awkward a host as it can be. It prints what it saw as
// lines of KEY<tab>VALUE. Usage: caller compare [FUNCTION | SETTING=VALUE | sigchld=HOW]...
//                                caller misuse|reuse|threads TOKENIZER
#include <infermeter/infermeter.h>

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

using std::string;

void say(const string &key, string value)
{
    std::replace(value.begin(), value.end(), '\n', ' ');
    printf("%s\t%s\n", key.c_str(), value.c_str());
}

void say(const string &key, double value)
{
    string text = std::to_string(value);
    std::replace(text.begin(), text.end(), ',', '.');
    say(key, text);
}

int spin(int microseconds)
{
    using clock = std::chrono::steady_clock;
    for (auto end = clock::now() + std::chrono::microseconds(microseconds); clock::now() < end;) {
    }
    return 0;
}

struct state {
    int setups;
    int descriptor;
};

// Fails unless its process is fresh, and has the caller's files and locale.
int set_up(void *context)
{
    state *s = static_cast<state *>(context);
    return s->setups++ || write(s->descriptor, "s", 1) != 1 || *localeconv()->decimal_point != ',';
}

std::vector<char> hoard;

struct function {
    infermeter_function *setup;
    infermeter_function *call;
};

const std::map<string, function> functions = {
    {"short", {set_up, [](void *) { return spin(100); }}},
    {"long", {set_up, [](void *) { return spin(400); }}},
    {"fails", {nullptr, [](void *) { return 7; }}},
    {"unready", {[](void *) { return 9; }, [](void *) { return 0; }}},
    {"crashes", {nullptr, [](void *) { return fputs("last words", stderr) + raise(SIGSEGV); }}},
    {"exits", {nullptr, [](void *) -> int { exit(0); }}},
    {"throws", {nullptr, [](void *) -> int { throw std::runtime_error("thrown"); }}},
    {"hangs", {set_up, [](void *) { return pause(); }}},
    {"grows", {nullptr, [](void *) { return hoard.assign(128 << 20, 1), 0; }}},
    {"orphans", {nullptr, [](void *) { return kill(getppid(), SIGKILL); }}},
};

void reap(int)
{
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
}

void leave_quietly(int)
{
    _exit(0);
}

void show(const infermeter_result *result, size_t index, const string &name)
{
    say(name + ".status", infermeter_result_status(result, index));
    say(name + ".message", infermeter_result_message(result, index));
    say(name + ".median", infermeter_result_median_ns(result, index));
    say(name + ".verdict", infermeter_result_verdict(result, index));
    say(name + ".ratio", infermeter_result_ratio(result, index));
    say(name + ".low", infermeter_result_ratio_low(result, index));
    say(name + ".high", infermeter_result_ratio_high(result, index));
}

void show(const string &key, infermeter_error *&error)
{
    say(key, infermeter_error_message(error));
    infermeter_error_free(error);
    error = nullptr;
}

void compare(const std::vector<string> &words)
{
    state shared = {0, open("setups", O_WRONLY | O_CREAT | O_APPEND, 0600)};
    FILE *log = fopen("log", "w");
    fputs("buffered;", log);
    static int descriptor = shared.descriptor;
    atexit([] { dprintf(descriptor, "x"); });
    signal(SIGSEGV, leave_quietly);

    infermeter_error *error = nullptr;
    infermeter_comparison *comparison = infermeter_comparison_create();
    std::vector<string> names;
    for (const string &word : words) {
        size_t at = word.find('=');
        if (at == string::npos) {
            const function &f = functions.at(word);
            infermeter_comparison_add(comparison, word.c_str(), f.setup, f.call, &shared, nullptr);
            names.push_back(word);
        } else if (word.substr(0, at) == "sigchld") {
            signal(SIGCHLD, word == "sigchld=ignore" ? SIG_IGN : reap);
        } else if (!infermeter_comparison_set(comparison, word.substr(0, at).c_str(), &word[at + 1],
                                              &error)) {
            show(word, error);
        }
    }
    infermeter_result *result = infermeter_comparison_run(comparison, &error);
    infermeter_comparison_free(comparison);
    show("error", error);
    names.push_back("beyond");
    for (size_t i = 0; i < names.size(); i++) {
        show(result, i, names[i]);
    }
    say("json", infermeter_result_json(result));
    say("text", infermeter_result_text(result));
    say("handler kept", signal(SIGSEGV, SIG_DFL) == leave_quietly);
    say("children", waitpid(-1, nullptr, WNOHANG) >= 0);
    infermeter_result_free(result);
}

void misuse(const char *name)
{
    infermeter_error *e = nullptr;
    infermeter_comparison *comparison = infermeter_comparison_create();
    infermeter_tokenizer *tokenizer = infermeter_tokenizer_create(name, nullptr);
    infermeter_logmel *logmel = infermeter_logmel_create("whisper", nullptr);
    const uint32_t *ids = nullptr;
    size_t n = 0;
#define REFUSED(call) show(string((call) ? "accepted " : "") + #call, e)
    REFUSED(infermeter_comparison_run(comparison, &e));
    REFUSED(infermeter_comparison_run(nullptr, &e));
    REFUSED(infermeter_comparison_add(comparison, "a", nullptr, nullptr, nullptr, &e));
    REFUSED(infermeter_comparison_add(comparison, "", nullptr, set_up, nullptr, &e));
    REFUSED(infermeter_comparison_add(comparison, "\xff", nullptr, set_up, nullptr, &e));
    REFUSED(infermeter_comparison_set(comparison, "time", nullptr, &e));
    REFUSED(infermeter_tokenizer_create(nullptr, &e));
    REFUSED(infermeter_tokenizer_set(nullptr, "max-length", "1", &e));
    REFUSED(infermeter_tokenizer_encode(tokenizer, nullptr, 1, &ids, &n, &e));
    REFUSED(infermeter_tokenizer_encode(tokenizer, "a", 1, nullptr, &n, &e));
    REFUSED(infermeter_logmel_create(nullptr, &e));
    REFUSED(infermeter_logmel_set(logmel, nullptr, "1", &e));
    REFUSED(infermeter_logmel_compute(logmel, nullptr, 1, nullptr, &n, &n, &e));
    infermeter_comparison_free(comparison);
    infermeter_tokenizer_free(tokenizer);
    infermeter_logmel_free(logmel);
    infermeter_comparison_free(nullptr);
    infermeter_tokenizer_free(nullptr);
    infermeter_logmel_free(nullptr);
}

void show_features(infermeter_logmel *logmel, size_t count, const string &key)
{
    std::vector<float> silence(count);
    const float *features = nullptr;
    size_t bands = 0, frames = 0;
    if (infermeter_logmel_compute(logmel, silence.data(), count, &features, &bands, &frames,
                                  nullptr)) {
        say(key, std::to_string(bands) + "x" + std::to_string(frames));
        say(key + ".last", features[bands * frames - 1]);
    }
}

void reuse(const char *name)
{
    infermeter_logmel *logmel = infermeter_logmel_create("whisper", nullptr);
    show_features(logmel, 1600, "first");
    infermeter_logmel_set(logmel, "n_mels", "40.5", nullptr);
    infermeter_logmel_set(logmel, "log_floor", "0.01", nullptr);
    show_features(logmel, 16000, "longer");
    infermeter_logmel_set(logmel, "n_mels", "128", nullptr);
    show_features(logmel, 800, "changed");
    infermeter_logmel_free(logmel);

    infermeter_tokenizer *tokenizer = infermeter_tokenizer_create(name, nullptr);
    const uint32_t *ids = nullptr;
    size_t count = 0;
    infermeter_tokenizer_encode(tokenizer, nullptr, 0, &ids, &count, nullptr);
    say("ids of nothing", double(count));
    infermeter_tokenizer_encode(tokenizer, "a\0 b c", 4, &ids, &count, nullptr);
    say("ids around a NUL", double(count));
    infermeter_tokenizer_free(tokenizer);
}

void threads(const char *name)
{
    infermeter_comparison *comparison = infermeter_comparison_create();
    infermeter_comparison_add(comparison, "a", nullptr, functions.at("short").call, nullptr,
                              nullptr);
    infermeter_comparison_set(comparison, "warmup", "1", nullptr);
    infermeter_comparison_set(comparison, "iterations", "3", nullptr);
    std::vector<std::thread> all;
    for (int i = 0; i < 3; i++) {
        all.emplace_back([=] {
            infermeter_result *result = infermeter_comparison_run(comparison, nullptr);
            infermeter_tokenizer *tokenizer = infermeter_tokenizer_create(name, nullptr);
            const uint32_t *ids = nullptr;
            size_t count = 0;
            infermeter_tokenizer_encode(tokenizer, "a b c", 5, &ids, &count, nullptr);
            say("status " + std::to_string(i), infermeter_result_status(result, 0));
            say("ids " + std::to_string(i), double(count));
            infermeter_tokenizer_free(tokenizer);
            infermeter_result_free(result);
        });
    }
    for (std::thread &thread : all) {
        thread.join();
    }
    infermeter_comparison_free(comparison);
}

} // namespace

int main(int argc, char **argv)
{
    const string mode = argv[1];
    setlocale(LC_ALL, "");
    say("version", infermeter_version());
    try {
        if (mode == "compare") {
            compare({argv + 2, argv + argc});
        } else {
            (mode == "misuse" ? misuse : mode == "reuse" ? reuse : threads)(argv[2]);
        }
    } catch (const std::exception &) {
        return 3;
    }
    say("point", localeconv()->decimal_point);
}
