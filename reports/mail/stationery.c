#include "reports/mail/stationery.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/wrap.h"

enum { TEXT_WIDTH = 72, LONGEST_NAME = 60 };

int stationery_load(struct stationery *stationery, const char *kind, const struct config *config,
                    struct error *err)
{
    struct {
        struct compiled_template **compiled;
        const char *ending;
    } parts[] = {{&stationery->subject, "-subject.txt"},
                 {&stationery->text, ".txt"},
                 {&stationery->html, ".html"}};
    const char *folder = config_text(config, "mail.templates");
    if (folder && access(folder, R_OK | X_OK) < 0)
        return error_errno(err, "mail.templates: cannot read the folder %s", folder);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *asset = mem_printf("reports/mail/templates/%s%s", kind, parts[i].ending);
        *parts[i].compiled = template_load(asset, folder, err);
        free(asset);
        if (!*parts[i].compiled)
            return -1;
    }
    return 0;
}

void stationery_free(struct stationery *stationery)
{
    template_free(stationery->subject);
    template_free(stationery->text);
    template_free(stationery->html);
}

/* A line goes on at its own indentation. The caller frees the result. */
static char *wrap_long_lines(char *text)
{
    struct text out = {0};
    for (char *line; (line = strsep(&text, "\n")) && (text || line[0]);) {
        if (utf8_width(line) <= TEXT_WIDTH) {
            text_printf(&out, "%s\n", line);
            continue;
        }
        char *indent = mem_strndup(line, strspn(line, " "));
        text_add(&out, indent);
        wrap_text(&out, line, indent, TEXT_WIDTH);
        free(indent);
    }
    return text_take(&out);
}

int stationery_fill(const struct stationery *stationery, const json_t *values,
                    struct wording *wording, struct error *err)
{
    struct text subject = {0};
    struct text text = {0};
    struct text html = {0};
    bool failed = template_render(&subject, stationery->subject, TEMPLATE_TEXT, values, err) < 0 ||
                  template_render(&text, stationery->text, TEMPLATE_TEXT, values, err) < 0 ||
                  template_render(&html, stationery->html, TEMPLATE_HTML, values, err) < 0;
    *wording = (struct wording){text_take(&subject), text_take(&text), text_take(&html)};
    wording->subject[strcspn(wording->subject, "\n")] = '\0';
    if (stationery->wraps) {
        char *unwrapped = wording->text;
        wording->text = wrap_long_lines(unwrapped);
        free(unwrapped);
    }
    return failed ? -1 : 0;
}

json_t *stationery_common_values(const struct config *config, const struct survey *survey,
                                 const char *reply_to)
{
    return json_pack("{so sI sI ss sb}", "site", template_string(config_text(config, "site.name")),
                     "first_day", (json_int_t)survey->from, "last_day", (json_int_t)survey->to - 1,
                     "reply_to", reply_to, "can_show",
                     config_text(config, "ingest.user_logs") != NULL);
}

/* A name of any length must not swamp a subject or a heading. */
static json_t *short_name(const char *name)
{
    size_t length = LONGEST_NAME;
    if (strlen(name) <= length)
        return template_string(name);
    uint32_t code;
    while (length > 1 && !utf8_decode(name + length, &code))
        length--;
    return template_take_string(mem_printf("%.*s...", (int)length, name));
}

static json_t *citation_values(const struct citation *citation)
{
    return json_pack("{so sb}", "id", short_name(citation->id), "is_job", citation->is_job);
}

static json_t *example_values(const struct topic *topic)
{
    json_t *values = citation_values(&topic->example.citation);
    struct text word = {0};
    escape_shell(&word, topic->example.citation.id);
    json_object_set_new(values, "shell_id", template_take_string(text_take(&word)));
    json_object_set_new(values, "started", template_number(topic->example.started));
    json_object_set_new(values, "seconds", template_number(topic->example.seconds));
    json_object_set_new(values, "ranks", template_number(topic->example.ranks));
    return values;
}

static json_t *finding_values(const struct point *point)
{
    const struct topic *topic = point->topic;
    json_t *jobs = json_array();
    for (size_t i = 0; i < MOST_CITATIONS && topic->citations[i].id; i++)
        json_array_append_new(jobs, citation_values(&topic->citations[i]));
    json_t *values = json_pack("{ss ss so so so}", "rule", point->rule->name, "title",
                               point->rule->title, "app", short_name(point->app), "evidence",
                               template_take_string(finding_evidence(&topic->example.finding)),
                               "step", template_take_string(finding_step(&topic->example.finding)));
    json_object_set_new(values, "core_hours",
                        template_number(advice_shown_stake(point->core_hours)));
    json_object_set_new(values, "share", template_number(point->share));
    json_object_set_new(values, "runs", json_integer(topic->runs));
    json_object_set_new(values, "app_runs", json_integer(point->portfolio->usage.runs));
    json_object_set_new(values, "several_runs", json_boolean(point->portfolio->usage.runs > 1));
    json_object_set_new(values, "for_developers",
                        json_boolean(point->rule->needs_source && point->portfolio->identified));
    json_object_set_new(values, "example", example_values(topic));
    json_object_set_new(values, "several_jobs", json_boolean(json_array_size(jobs) > 1));
    json_object_set_new(values, "jobs", jobs);
    json_object_set_new(values, "more_jobs", json_boolean(topic->has_more_citations));
    return values;
}

static bool is_first_of_its_app(const struct letter *letter, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (letter->points[i].portfolio == letter->points[index].portfolio)
            return false;
    return true;
}

/* In whole percent, which is all that a mean over other inputs and sizes is good for. */
static json_t *comparison_values(const struct survey *survey, const struct letter *letter)
{
    enum { PERCENT = 100 };
    json_t *comparisons = json_array();
    for (size_t i = 0; i < letter->told; i++) {
        const struct point *point = &letter->points[i];
        struct peers peers;
        if (is_first_of_its_app(letter, i) && survey_peers(survey, point->portfolio, &peers))
            json_array_append_new(comparisons,
                                  json_pack("{so sI sI sI}", "app", short_name(point->app),
                                            "own_percent",
                                            (json_int_t)lround(PERCENT * point->mpi_fraction),
                                            "others", (json_int_t)peers.users, "others_percent",
                                            (json_int_t)lround(PERCENT * peers.mpi_fraction)));
    }
    return comparisons;
}

json_t *stationery_letter_values(json_t *common, const struct survey *survey,
                                 const struct letter *letter)
{
    const struct usage *usage = &letter->account->usage;
    json_t *findings = json_array();
    for (size_t i = 0; i < letter->told; i++)
        json_array_append_new(findings, finding_values(&letter->points[i]));
    json_t *values = json_copy(common);
    json_object_set_new(values, "user", template_string(letter->user));
    json_object_set_new(values, "synthetic", json_boolean(letter->account->synthetic));
    json_object_set_new(values, "runs", json_integer(usage->runs));
    json_object_set_new(values, "core_hours", template_number(usage->core_hours));
    json_object_set_new(values, "mpi_fraction", template_number(usage_mpi_fraction(usage)));
    json_object_set(values, "top", json_array_get(findings, 0));
    json_object_set_new(values, "several", json_boolean(letter->told > 1));
    json_object_set_new(values, "findings", findings);
    json_object_set_new(values, "comparisons", comparison_values(survey, letter));
    return values;
}
