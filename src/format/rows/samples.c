#include "format/rows/samples.h"

#include "base/str.h"

static const char prose[] =
    "The ferry left at a quarter past six, before the bakery had opened, and most of the "
    "passengers slept. Those who didn't stood at the rail and watched the harbour lights shrink. "
    "\"We'll be across by nine if the wind holds,\" said the mate, who had made the trip some "
    "4,000 times and still checked the barometer every morning. The island has 312 inhabitants, "
    "one school and no traffic lights; its economy depends on sheep, seaweed and a surprisingly "
    "profitable observatory. In winter, when storms interrupt the timetable for days, neighbours "
    "share whatever they have stored.\n\n"
    "Measuring anything well is harder than it looks. A thermometer warms the water that it is "
    "meant to describe, a survey changes the opinions that it collects, and a stopwatch records "
    "the reflexes of whoever holds it. Careful experimenters therefore repeat themselves, "
    "alternate the order of their trials, and write down what went wrong. Why trust a single "
    "number? It's usually the spread, rather than the average, that tells the story.\n\n";

static const char code[] =
    "def moving_average(values: list[float], window: int = 8) -> list[float]:\n"
    "    \"\"\"Return the mean of each run of `window` values.\"\"\"\n"
    "    if window <= 0:\n"
    "        raise ValueError(f\"bad window: {window!r}\")\n"
    "    total, result = 0.0, []\n"
    "    for i, value in enumerate(values):\n"
    "        total += value - (values[i - window] if i >= window else 0.0)\n"
    "        result.append(total / min(i + 1, window))\n"
    "    return result\n\n"
    "static int ring_push(struct ring *r, uint32_t item)\n{\n"
    "\tif (((r->head + 1) & 0x3FF) == r->tail) {\n"
    "\t\treturn -ENOSPC; /* full */\n\t}\n"
    "\tr->slots[r->head++ & 0x3FF] = item;\n\treturn 0;\n}\n\n"
    "const fetchTides = async (portId) => {\n"
    "  const reply = await fetch(`/api/v2/tides?port=${portId}&days=14`);\n"
    "  return (await reply.json()).filter(({ heightCm }) => heightCm !== null);\n};\n\n"
    "SELECT port_id, MAX(height_cm) AS peak FROM tides GROUP BY 1 ORDER BY peak DESC;\n\n";

static const char scripts[] =
    "Die Fähre legt früh ab, größere Wellen gibt es später. Où est passé le goéland ? "
    "Mañana habrá niebla. Chuyến phà rời bến lúc sáu giờ.\n"
    "Паром отходит рано утром, и чайки летят за ним. Το πλοίο φεύγει νωρίς το πρωί.\n"
    "渡轮清晨六点出发，海面上还有薄雾。フェリーは朝早く港を出ます。배는 아침 일찍 항구를 "
    "떠납니다.\n"
    "تغادر العبّارة في الصباح الباكر. המעבורת יוצאת מוקדם בבוקר.\n"
    "नौका सुबह जल्दी निकलती है। เรือออกจากท่าแต่เช้า\n"
    /* The accents here are combining marks, and the sailor is a sequence with a joiner. */
    "Cafe\u0301, nai\u0308ve, a\u030Angstro\u0308m, Vie\u0323\u0302t. "
    "⛴\uFE0F 🌊🐑 👋🏽 🧑\u200D✈\uFE0F 🇮🇸 ∑ x² ≤ ½ → ３０ €\n\n";

static const char records[] =
    "## Crossing log, week 12\n\n"
    "| date | departed | wind (m/s) | fare |\n|---|---|---|---|\n"
    "| 2031-03-17 | 06:15:42 | 11.8 | $24.50 |\n\n"
    "{\"id\": \"7f3a9c1e-52b4\", \"ok\": true, \"url\": \"https://example.org/log?week=12#tue\"}\n"
    "[WARN] 06:47:03.219 engine_2 temperature=94.6C (limit 90.0C), retrying in 250ms...\n\n";

const im_sample im_samples[IM_SAMPLE_COUNT] = {
    {"english", (const char *const[]){prose, NULL}, 800000},
    {"code", (const char *const[]){code, NULL}, 700000},
    {"unicode", (const char *const[]){scripts, NULL}, 700000},
    {"mixed", (const char *const[]){prose, code, scripts, records, NULL}, 1200000},
};

const im_sample *im_sample_named(const char *name)
{
    for (size_t i = 0; i < IM_SAMPLE_COUNT; i++) {
        if (im_str_equal(im_samples[i].name, name)) {
            return &im_samples[i];
        }
    }
    return NULL;
}

void im_sample_add(const im_sample *sample, size_t least_bytes, im_buffer *text)
{
    for (size_t start = text->size; text->size - start < least_bytes;) {
        for (const char *const *passage = sample->passages; *passage; passage++) {
            im_buffer_puts(text, *passage);
        }
    }
}
