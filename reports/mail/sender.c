#include "reports/mail/sender.h"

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

int sender_open(struct sender *sender, const struct config *config, const char *folder,
                const char *redirect, struct error *err)
{
    *sender = (struct sender){.folder = folder};
    if (read_mailbox(&sender->redirect, "--redirect", redirect, err) < 0) {
        err->usage = true;
        return -1;
    }
    if (!folder && !(sender->smtp = smtp_new(config, err)))
        return -1;
    const char *from = config_text(config, "mail.from");
    const char *reply_to = config_text(config, "mail.reply_to");
    if (!from && !folder)
        return error_set(err, "no sender is set: set mail.from");
    from = from ? from : "mpicensus@localhost";
    if (read_mailbox(&sender->from, "mail.from", from, err) < 0 ||
        read_mailbox(&sender->reply_to, "mail.reply_to", reply_to ? reply_to : from, err) < 0)
        return -1;
    if (read_mailbox(&sender->staff, "mail.staff", config_text(config, "mail.staff"), err) < 0)
        return -1;
    return folder ? file_make_folders(folder, FOLDER_MODE, err) : 0;
}

void sender_close(struct sender *sender)
{
    smtp_free(sender->smtp);
    mailbox_free(&sender->from);
    mailbox_free(&sender->reply_to);
    mailbox_free(&sender->staff);
    mailbox_free(&sender->redirect);
    free(sender->outage);
}

/* A user's name may be any text. The caller frees the result. */
static char *file_name_of(const char *user)
{
    GString *name = g_string_new(NULL);
    const char *at = user;
    for (; *at && name->len < LONGEST_FILE_NAME; at++) {
        if ((isascii(*at) && isalnum((unsigned char)*at)) || (at > user && strchr("._-@", *at)))
            g_string_append_c(name, *at);
        else
            g_string_append_printf(name, "%%%02X", (unsigned char)*at);
    }
    if (*at)
        g_string_append_printf(name, "~%016llx",
                               (unsigned long long)hash_bytes(user, strlen(user), 0));
    return g_string_free(name, FALSE);
}

static int write_file(const struct sender *sender, const char *name, const GString *data,
                      struct error *err)
{
    g_autofree char *path = g_strdup_printf("%s/%s.eml", sender->folder, name);
    return file_write_unsynced(path, data->str, data->len, FILE_MODE, err);
}

/* After the server has failed once, each further message would only wait for its time-out. */
static enum smtp_result send_unless_down(struct sender *sender, const struct smtp_message *outgoing,
                                         struct error *err)
{
    if (sender->outage) {
        error_set(err, "%s", sender->outage);
        return SMTP_DOWN;
    }
    enum smtp_result result = smtp_send(sender->smtp, outgoing, err);
    if (result == SMTP_DOWN)
        sender->outage = g_strdup(err->text);
    return result;
}

struct sending {
    struct history *history;
    struct message *message;
};

static int mark_sending(void *context, struct error *err)
{
    const struct sending *sending = context;
    message_set_state(sending->message, MESSAGE_SENDING, NULL);
    return sending->history ? history_update(sending->history, sending->message, err) : 0;
}

static int send_by_smtp(struct sender *sender, struct message *message, const char *to,
                        const GString *data, struct error *err)
{
    static const enum message_state states[] = {[SMTP_SENT] = MESSAGE_SENT,
                                                [SMTP_DEFERRED] = MESSAGE_QUEUED,
                                                [SMTP_REFUSED] = MESSAGE_REFUSED,
                                                [SMTP_UNCERTAIN] = MESSAGE_UNCERTAIN,
                                                [SMTP_DOWN] = MESSAGE_QUEUED};
    struct sending sending = {sender->history, message};
    struct smtp_message outgoing = {sender->from.address, to, data, mark_sending, &sending};
    struct error trouble = {0};
    enum smtp_result result = send_unless_down(sender, &outgoing, &trouble);
    message_set_state(message, states[result], result == SMTP_SENT ? NULL : trouble.text);
    return sender->history ? history_update(sender->history, message, err) : 0;
}

static void compose_message(GString *data, const struct sender *sender,
                            const struct message *message, const char *to)
{
    struct mail_content content = message->content;
    g_autofree char *marked =
        g_strdup_printf("[Trial, for %s] %s", message->address, content.subject);
    if (sender->redirect.address)
        content.subject = marked;
    mime_compose(data, &(struct envelope){&sender->from, &sender->reply_to, to, true}, &content);
}

int sender_send_message(struct sender *sender, struct message *message, struct error *err)
{
    const char *to = sender->redirect.address ? sender->redirect.address : message->address;
    g_autoptr(GString) data = g_string_new(NULL);
    compose_message(data, sender, message, to);
    int result;
    if (sender->folder) {
        g_autofree char *name = file_name_of(message->user);
        result = write_file(sender, name, data, err);
        message_set_state(message, MESSAGE_WRITTEN, NULL);
    } else {
        result = send_by_smtp(sender, message, to, data, err);
    }
    return result;
}

int sender_send_digest(struct sender *sender, const struct mail_content *content, struct error *err)
{
    const char *to = sender->redirect.address ? sender->redirect.address : sender->staff.address;
    if (!to)
        return 0;
    g_autoptr(GString) data = g_string_new(NULL);
    mime_compose(data, &(struct envelope){&sender->from, &sender->reply_to, to, false}, content);
    struct smtp_message outgoing = {sender->from.address, to, .data = data};
    int result = 0;
    if (sender->folder)
        result = write_file(sender, digest_name, data, err);
    else if (send_unless_down(sender, &outgoing, err) != SMTP_SENT)
        result = error_context(err, "the digest was not sent");
    return result;
}
