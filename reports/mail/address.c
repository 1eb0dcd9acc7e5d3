#include "reports/mail/address.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

enum { LONGEST_LOCAL_PART = 64, LONGEST_DOMAIN = 189, LIST_LIMIT = 64 << 20 };

/* What may stand between the words of a list, as people and spreadsheets write them. */
static const char separators[] = " \t,;:=|\"<>";

/* Letters, digits and `others`, in parts with single dots between them. */
static bool is_dotted(const char *start, size_t length, const char *others)
{
    for (size_t i = 0; i < length; i++) {
        bool inner_dot = start[i] == '.' && i > 0 && i + 1 < length && start[i - 1] != '.';
        bool plain = isascii(start[i]) && isalnum((unsigned char)start[i]);
        if (!inner_dot && !plain && !strchr(others, start[i]))
            return false;
    }
    return length > 0;
}

static bool is_domain(const char *domain)
{
    return strlen(domain) <= LONGEST_DOMAIN && is_dotted(domain, strlen(domain), "-");
}

/* "%" and "!" are legal too, but servers take them as a route to somewhere else. */
bool address_is_valid(const char *address)
{
    const char *at = strchr(address, '@');
    return at && at - address <= LONGEST_LOCAL_PART &&
           is_dotted(address, (size_t)(at - address), "_-+'") && is_domain(at + 1);
}

int mailbox_parse(struct mailbox *mailbox, const char *text, struct error *err)
{
    const char *open = strrchr(text, '<');
    bool named = open && g_str_has_suffix(text, ">");
    *mailbox =
        (struct mailbox){.address = named ? g_strndup(open + 1, strlen(open) - 2) : g_strdup(text)};
    if (!address_is_valid(mailbox->address))
        return error_set(err, "'%s' is not one address, such as support@example.org", text);
    if (!named)
        return 0;
    const char *start = text + strspn(text, " \"");
    while (open > start && strchr(" \"", open[-1]))
        open--;
    mailbox->name = open > start ? g_strndup(start, (size_t)(open - start)) : NULL;
    return 0;
}

void mailbox_free(struct mailbox *mailbox)
{
    free(mailbox->name);
    free(mailbox->address);
}

static char *next_word(char **rest)
{
    char *word;
    while ((word = strsep(rest, separators)) && !word[0])
        continue;
    return word;
}

static char *lower_case(const char *string)
{
    char *copy = g_strdup(string);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

/* Every word is taken as a user or an address. At worst, a word of a title or remark opts out one
 * user too many, which is safer than mailing one who refused. */
static int read_opt_out(struct address_book *book, char *line, struct error *err)
{
    (void)err;
    for (const char *word; (word = next_word(&line));) {
        g_autofree char *key = lower_case(word);
        map_add(&book->opted_out, key, strlen(key), NULL);
    }
    return 0;
}

static int add_address(struct address_book *book, const char *user, const char *address,
                       struct error *err)
{
    if (!address_is_valid(address))
        return error_set(err, "'%s' is not an address", address);
    char **known = map_add(&book->addresses, user, strlen(user), NULL);
    if (*known && strcasecmp(*known, address) != 0)
        return error_set(err, "%s has the address %s already", user, *known);
    if (!*known)
        *known = g_strdup(address);
    return 0;
}

/* The account is the first word that is no address. A name or a remark may stand beside them. */
static int read_address(struct address_book *book, char *line, struct error *err)
{
    const char *user = NULL;
    const char *address = NULL;
    for (const char *word; (word = next_word(&line));) {
        if (strchr(word, '@') && address && user)
            return error_set(err, "%s has more than one address", user);
        if (strchr(word, '@') && address)
            user = address; /* as some directories name their accounts */
        if (strchr(word, '@'))
            address = word;
        else if (!user)
            user = word;
    }
    if (user && address)
        return add_address(book, user, address, err);
    bool is_title = !address && (!user || !book->addresses.count);
    return is_title ? 0 : error_set(err, "expected an account and its address");
}

static int read_list(struct address_book *book, const char *path,
                     int (*read_line)(struct address_book *, char *, struct error *),
                     struct error *err)
{
    g_autofree char *text = path ? file_read_text(path, LIST_LIMIT, err) : NULL;
    int result = path && !text ? -1 : 0;
    char *rest = text;
    char *line;
    for (size_t number = 1; result == 0 && (line = strsep(&rest, "\n")); number++) {
        line[strcspn(line, "#")] = '\0';
        string_plain_spaces(line);
        if (read_line(book, line, err) < 0)
            result = error_context(err, "%s:%zu", path, number);
    }
    return result;
}

int address_book_read(struct address_book *book, const struct config *config, struct error *err)
{
    const char *domain = config_text(config, "mail.domain");
    *book = (struct address_book){domain ? domain + (domain[0] == '@') : NULL, MAP_OF(char *),
                                  MAP_OF(bool)};
    if (book->domain && !is_domain(book->domain))
        return error_set(err, "mail.domain: '%s' is not a domain, such as example.org", domain);
    if (read_list(book, config_text(config, "mail.addresses"), read_address, err) < 0)
        return error_context(err, "mail.addresses");
    if (read_list(book, config_text(config, "mail.opt_out"), read_opt_out, err) < 0)
        return error_context(err, "mail.opt_out");
    return 0;
}

void address_book_free(struct address_book *book)
{
    map_free_strings(&book->addresses);
    map_free(&book->opted_out);
}

char *address_book_find(const struct address_book *book, const char *user)
{
    char **known = map_find(&book->addresses, user, strlen(user));
    if (known)
        return g_strdup(*known);
    g_autofree char *address = book->domain ? g_strdup_printf("%s@%s", user, book->domain) : NULL;
    if (address && address_is_valid(address))
        return g_steal_pointer(&address);
    return NULL;
}

static bool is_listed(const struct address_book *book, const char *word)
{
    g_autofree char *key = lower_case(word);
    return map_find(&book->opted_out, key, strlen(key)) != NULL;
}

bool address_book_opted_out(const struct address_book *book, const char *user, const char *address)
{
    return is_listed(book, user) || (address && is_listed(book, address));
}
