#include "reports/mail/feedback.h"

#include <string.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/suggest.h"
#include "reports/mail/digest.h"
#include "reports/mail/post.h"

struct feedback {
    const struct config *config;
    const struct feedback_request *request;
    struct advice_limits limits;
    struct letter_policy policy;
    struct address_book book;
    struct stationery letter_paper, digest_paper;
    struct post post;
    struct db *db;
    struct history *history;

    struct survey survey;
    struct letters letters;
    struct digest digest;
    json_t *common_values;
};

/* All that can be wrong with the site's set-up shows here, before any work is done. */
static int read_settings(struct feedback *feedback, struct error *err)
{
    const struct config *config = feedback->config;
    const struct feedback_request *request = feedback->request;
    feedback->policy = (struct letter_policy){config_number(config, "mail.min_core_hours"),
                                              config_integer(config, "mail.fixed_after")};
    feedback->letter_paper.wraps = true;
    if (advice_read_limits(&feedback->limits, config, err) < 0 ||
        address_book_read(&feedback->book, config, err) < 0 ||
        stationery_load(&feedback->letter_paper, "message", config, err) < 0 ||
        stationery_load(&feedback->digest_paper, "digest", config, err) < 0 ||
        post_open(&feedback->post, config, request->folder, request->redirect, err) < 0)
        return -1;
    if (feedback->book.domain || config_text(config, "mail.addresses"))
        return 0;
    feedback->book.domain = "localhost";
    return feedback->digest.is_trial
               ? 0
               : error_set(err, "users have no addresses: set mail.domain or mail.addresses");
}

static int survey_period(struct feedback *feedback, struct error *err)
{
    bool for_real = !feedback->digest.is_trial;
    feedback->db = db_open(config_text(feedback->config, "site.db"), DB_READ, err);
    if (!feedback->db || !(feedback->history = history_open(feedback->config, for_real, err)))
        return -1;
    feedback->post.history = for_real ? feedback->history : NULL;
    int64_t since = feedback->survey.from - (int64_t)feedback->limits.history;
    if (history_precedents(feedback->history, since, &feedback->survey, err) < 0)
        return -1;
    return survey_run(&feedback->survey, feedback->db, &feedback->limits, err);
}

static bool is_wanted(const struct feedback *feedback, const char *user)
{
    const char *const *users = feedback->request->users;
    for (size_t i = 0; users[i]; i++)
        if (strcmp(users[i], user) == 0)
            return true;
    return !users[0];
}

/* Returns false if the user has opted out. */
static bool address_letter(const struct feedback *feedback, struct letter *letter)
{
    free(letter->address);
    letter->address = address_book_find(&feedback->book, letter->user);
    if (!letter->address)
        letter_set_state(letter, LETTER_DROPPED, "no address: add one to mail.addresses");
    return !address_book_opted_out(&feedback->book, letter->user, letter->address);
}

static int consider_account(struct feedback *feedback, const struct account *account,
                            struct error *err)
{
    struct letter letter = {.user = mem_strdup(account->user), .account = account};
    struct cooling cooling[RULE_COUNT];
    bool welcome = address_letter(feedback, &letter);
    int result = history_cooling(feedback->history, &letter, cooling, err);
    enum letter_verdict verdict =
        welcome ? letter_choose(&letter, &feedback->policy, cooling) : VERDICT_OPTED_OUT;
    feedback->digest.verdicts[verdict]++;
    if (verdict == VERDICT_LETTER)
        *MEM_APPEND(feedback->letters.items, feedback->letters.count) = letter;
    else
        letter_free(&letter);
    return result;
}

static void notice_absent_user(const struct survey *survey, const char *user)
{
    struct suggestion suggestion = {.typed = user};
    for (size_t i = 0; i < survey->accounts.count; i++) {
        const struct account *account = map_value_at(&survey->accounts, i);
        if (strcmp(account->user, user) == 0)
            return;
        suggest_consider(&suggestion, account->user);
    }
    notice("%s has no run in the period that can give advice%s", user, suggestion.hint);
}

static int choose_new_letters(struct feedback *feedback, struct error *err)
{
    for (const char *const *user = feedback->request->users; *user; user++)
        notice_absent_user(&feedback->survey, *user);
    for (size_t i = 0; i < feedback->survey.accounts.count; i++) {
        const struct account *account = map_value_at(&feedback->survey.accounts, i);
        if (is_wanted(feedback, account->user) && consider_account(feedback, account, err) < 0)
            return -1;
    }
    return 0;
}

static bool has_letter(const struct letters *letters, size_t count, const char *user)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(letters->items[i].user, user) == 0)
            return true;
    return false;
}

/* A user may have moved or opted out since, and a newer letter makes the old one needless. */
static int add_unfinished_letters(struct feedback *feedback, struct error *err)
{
    struct letters *letters = &feedback->letters;
    size_t new_count = letters->count;
    int result = history_unfinished(feedback->history, letters, err);
    size_t kept = new_count;
    for (size_t i = new_count; i < letters->count; i++) {
        struct letter *letter = &letters->items[i];
        bool queued = letter->state == LETTER_QUEUED;
        if (queued && !address_letter(feedback, letter))
            letter_set_state(letter, LETTER_DROPPED, "the user has opted out since");
        if (!is_wanted(feedback, letter->user) ||
            (queued && has_letter(letters, new_count, letter->user)))
            letter_free(letter);
        else
            letters->items[kept++] = *letter;
    }
    letters->count = kept;
    return result;
}

static int by_stake(const void *a, const void *b)
{
    const struct letter *left = a;
    const struct letter *right = b;
    if (left->core_hours != right->core_hours)
        return left->core_hours < right->core_hours ? 1 : -1;
    return strcmp(left->user, right->user);
}

static void apply_cap(struct feedback *feedback)
{
    struct letters *letters = &feedback->letters;
    if (letters->count)
        qsort(letters->items, letters->count, sizeof *letters->items, by_stake);
    int64_t room = config_integer(feedback->config, "mail.max_messages");
    size_t kept = 0;
    for (size_t i = 0; i < letters->count; i++) {
        if (letters->items[i].state != LETTER_QUEUED || room-- > 0) {
            letters->items[kept++] = letters->items[i];
        } else {
            letter_free(&letters->items[i]);
            feedback->digest.held_back++;
        }
    }
    letters->count = kept;
}

/* All are worded before any goes, so that a faulty template sends nothing. */
static int word_letters(struct feedback *feedback, struct error *err)
{
    feedback->common_values = stationery_common_values(feedback->config, &feedback->survey,
                                                       feedback->post.reply_to.address);
    int result = 0;
    for (size_t i = 0; result == 0 && i < feedback->letters.count; i++) {
        struct letter *letter = &feedback->letters.items[i];
        if (!letter->account)
            continue;
        json_t *values =
            stationery_letter_values(feedback->common_values, &feedback->survey, letter);
        result = stationery_fill(&feedback->letter_paper, values, &letter->wording, err);
        json_decref(values);
    }
    return result;
}

static int post_letters(struct feedback *feedback, struct error *err)
{
    struct letters *letters = &feedback->letters;
    int result = feedback->post.history ? history_queue(feedback->history, letters, err) : 0;
    struct progress progress = progress_start("Messages", (int64_t)letters->count);
    for (size_t i = 0; result == 0 && i < letters->count; i++) {
        if (letters->items[i].state == LETTER_QUEUED)
            result = post_letter(&feedback->post, &letters->items[i], err);
        progress_update(&progress, (int64_t)i + 1);
    }
    progress_end(&progress);
    return result;
}

/* Staff are not mailed either when a run has done nothing. */
static int tell_staff(struct feedback *feedback, struct text *digest, struct error *err)
{
    json_t *values = digest_values(feedback->common_values, &feedback->digest);
    struct wording wording;
    int result = stationery_fill(&feedback->digest_paper, values, &wording, err);
    if (result == 0)
        text_add(digest, wording.text);
    if (result == 0 && (feedback->letters.count || feedback->digest.held_back))
        result = post_digest(&feedback->post, &wording, err);
    wording_free(&wording);
    json_decref(values);
    return result;
}

static int report_failures(const struct feedback *feedback, struct error *err)
{
    const struct letter *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < feedback->letters.count; i++) {
        const struct letter *letter = &feedback->letters.items[i];
        if (letter->trouble && !count++)
            first = letter;
    }
    if (!first)
        return 0;
    return error_set(err, "%zu of %zu messages failed, such as that for %s: %s", count,
                     feedback->letters.count, first->user, first->trouble);
}

static int run_stages(struct feedback *feedback, struct text *digest, struct error *err)
{
    if (read_settings(feedback, err) < 0 || survey_period(feedback, err) < 0 ||
        choose_new_letters(feedback, err) < 0 || add_unfinished_letters(feedback, err) < 0)
        return -1;
    apply_cap(feedback);
    if (word_letters(feedback, err) < 0 || post_letters(feedback, err) < 0)
        return -1;
    int result = tell_staff(feedback, digest, err);
    if (feedback->digest.held_back)
        notice("the cap, mail.max_messages, held back %s of the messages",
               format_count((double)feedback->digest.held_back).text);
    /* With a folder nothing was tried, so a missing address is only something to know. */
    return !feedback->request->folder && report_failures(feedback, err) < 0 ? -1 : result;
}

static void free_feedback(struct feedback *feedback)
{
    json_decref(feedback->common_values);
    letters_free(&feedback->letters);
    survey_free(&feedback->survey);
    history_close(feedback->history);
    db_close(feedback->db);
    post_close(&feedback->post);
    stationery_free(&feedback->letter_paper);
    stationery_free(&feedback->digest_paper);
    address_book_free(&feedback->book);
}

int feedback_run(const struct config *config, const struct feedback_request *request,
                 struct text *digest, struct error *err)
{
    struct feedback feedback = {config, request,
                                .survey = {.from = request->from, .to = request->to}};
    feedback.digest = (struct digest){&feedback.survey, &feedback.letters, &feedback.policy,
                                      .is_trial = request->folder || request->redirect};
    int result = run_stages(&feedback, digest, err);
    free_feedback(&feedback);
    return result;
}

int feedback_check(const struct config *config, struct error *err)
{
    struct feedback feedback = {.config = config, .request = &(struct feedback_request){0}};
    int result = read_settings(&feedback, err) < 0 ? -1 : smtp_check(feedback.post.smtp, err);
    free_feedback(&feedback);
    return result;
}
