#include "reports/mail/post.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

/* The files hold users' data. */
enum { FOLDER_MODE = 0750, FILE_MODE = 0640 };
enum { LONGEST_FILE_NAME = 200 };

/* No user's file name starts with an underscore. */
static const char digest_name[] = "_digest";

static int read_mailbox(struct mailbox *mailbox, const char *name, const char *text,
                        struct error *err)
{
    return text && mailbox_parse(mailbox, text, err) < 0 ? error_context(err, "%s", name) : 0;
}

int post_open(struct post *post, const struct config *config, const char *folder,
              const char *redirect, struct error *err)
{
    *post = (struct post){.folder = folder};
    if (read_mailbox(&post->redirect, "--redirect", redirect, err) < 0) {
        err->usage = true;
        return -1;
    }
    if (!folder && !(post->smtp = smtp_new(config, err)))
        return -1;
    const char *from = config_text(config, "mail.from");
    const char *reply_to = config_text(config, "mail.reply_to");
    if (!from && !folder)
        return error_set(err, "no sender is set: set mail.from");
    from = from ? from : "mpicensus@localhost";
    if (read_mailbox(&post->from, "mail.from", from, err) < 0 ||
        read_mailbox(&post->reply_to, "mail.reply_to", reply_to ? reply_to : from, err) < 0)
        return -1;
    if (read_mailbox(&post->staff, "mail.staff", config_text(config, "mail.staff"), err) < 0)
        return -1;
    return folder ? file_make_folders(folder, FOLDER_MODE, err) : 0;
}

void post_close(struct post *post)
{
    smtp_free(post->smtp);
    mailbox_free(&post->from);
    mailbox_free(&post->reply_to);
    mailbox_free(&post->staff);
    mailbox_free(&post->redirect);
    free(post->outage);
}

/* A user's name may be any text. The caller frees the result. */
static char *file_name_of(const char *user)
{
    struct text name = {0};
    const char *at = user;
    for (; *at && name.length < LONGEST_FILE_NAME; at++) {
        if ((isascii(*at) && isalnum((unsigned char)*at)) || (at > user && strchr("._-@", *at)))
            text_add_char(&name, *at);
        else
            text_printf(&name, "%%%02X", (unsigned char)*at);
    }
    if (*at)
        text_printf(&name, "~%016llx", (unsigned long long)hash_bytes(user, strlen(user), 0));
    return text_take(&name);
}

static int write_file(const struct post *post, const char *name, const struct text *data,
                      struct error *err)
{
    char *path = mem_printf("%s/%s.eml", post->folder, name);
    int result = file_write(path, data->data, data->length, FILE_MODE, err);
    free(path);
    return result;
}

/* After the server has failed once, each further message would only wait for its time-out. */
static enum smtp_result send_unless_down(struct post *post, const struct smtp_message *message,
                                         struct error *err)
{
    if (post->outage) {
        error_set(err, "%s", post->outage);
        return SMTP_DOWN;
    }
    enum smtp_result result = smtp_send(post->smtp, message, err);
    if (result == SMTP_DOWN)
        post->outage = mem_strdup(err->text);
    return result;
}

struct handover {
    struct history *history;
    struct letter *letter;
};

static int mark_sending(void *context, struct error *err)
{
    const struct handover *handover = context;
    letter_set_state(handover->letter, LETTER_SENDING, NULL);
    return handover->history ? history_update(handover->history, handover->letter, err) : 0;
}

static int send_letter(struct post *post, struct letter *letter, const char *to,
                       const struct text *data, struct error *err)
{
    static const enum letter_state states[] = {[SMTP_SENT] = LETTER_SENT,
                                               [SMTP_DEFERRED] = LETTER_QUEUED,
                                               [SMTP_REFUSED] = LETTER_REFUSED,
                                               [SMTP_UNCERTAIN] = LETTER_UNCERTAIN,
                                               [SMTP_DOWN] = LETTER_QUEUED};
    struct handover handover = {post->history, letter};
    struct smtp_message message = {post->from.address, to, data, mark_sending, &handover};
    struct error trouble = {0};
    enum smtp_result result = send_unless_down(post, &message, &trouble);
    letter_set_state(letter, states[result], result == SMTP_SENT ? NULL : trouble.text);
    return post->history ? history_update(post->history, letter, err) : 0;
}

static void compose_letter(struct text *data, const struct post *post, const struct letter *letter,
                           const char *to)
{
    struct wording wording = letter->wording;
    char *marked = mem_printf("[Trial, for %s] %s", letter->address, wording.subject);
    if (post->redirect.address)
        wording.subject = marked;
    mime_compose(data, &(struct envelope){&post->from, &post->reply_to, to, true}, &wording);
    free(marked);
}

int post_letter(struct post *post, struct letter *letter, struct error *err)
{
    const char *to = post->redirect.address ? post->redirect.address : letter->address;
    struct text data = {0};
    compose_letter(&data, post, letter, to);
    int result;
    if (post->folder) {
        char *name = file_name_of(letter->user);
        result = write_file(post, name, &data, err);
        letter_set_state(letter, LETTER_WRITTEN, NULL);
        free(name);
    } else {
        result = send_letter(post, letter, to, &data, err);
    }
    text_free(&data);
    return result;
}

int post_digest(struct post *post, const struct wording *wording, struct error *err)
{
    const char *to = post->redirect.address ? post->redirect.address : post->staff.address;
    if (!to)
        return 0;
    struct text data = {0};
    mime_compose(&data, &(struct envelope){&post->from, &post->reply_to, to, false}, wording);
    struct smtp_message message = {post->from.address, to, .data = &data};
    int result = 0;
    if (post->folder)
        result = write_file(post, digest_name, &data, err);
    else if (send_unless_down(post, &message, err) != SMTP_SENT)
        result = error_context(err, "the digest was not sent");
    text_free(&data);
    return result;
}
