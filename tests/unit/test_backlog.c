#include <stdio.h>

#include "ingest/spool/backlog.h"
#include "tests/unit/unit.h"

static void add(struct backlog *backlog, uid_t uid, time_t modified, const char *name)
{
    backlog_add(backlog, 0, name, &(struct stat){.st_uid = uid, .st_mtime = modified});
}

START_TEST(an_owners_files_come_oldest_first)
{
    struct backlog *backlog = backlog_new();
    add(backlog, 1, 20, "second");
    add(backlog, 1, 10, "first");
    ck_assert_str_eq(backlog_take(backlog)->name, "first");
    ck_assert(backlog_has_owner(backlog, 1));
    ck_assert_str_eq(backlog_take(backlog)->name, "second");
    ck_assert(!backlog_has_owner(backlog, 1));
    ck_assert_ptr_null(backlog_take(backlog));
    backlog_free(backlog);
}
END_TEST

START_TEST(a_large_file_costs_its_owner_many_turns)
{
    struct backlog *backlog = backlog_new();
    add(backlog, 1, 1, "large");
    add(backlog, 1, 2, "large");
    for (int i = 0; i < 1000; i++)
        add(backlog, 2, 3, "small");
    ck_assert_str_eq(backlog_take(backlog)->name, "large");
    backlog_charge(backlog, 16 << 20);
    for (int i = 0; i < 1000; i++) {
        ck_assert(backlog_take(backlog)->name[0] == 's');
        backlog_charge(backlog, 4096);
    }
    ck_assert_str_eq(backlog_take(backlog)->name, "large");
    backlog_free(backlog);
}
END_TEST

START_TEST(a_flood_past_the_limit_leaves_room_for_others)
{
    struct backlog *backlog = backlog_new();
    char name[256];
    snprintf(name, sizeof name, "%0250d", 0);
    for (int i = 0; i < 300000; i++)
        add(backlog, 1, 1, name);
    add(backlog, 2, 1, "other");
    ck_assert(!backlog_has_all(backlog));
    int taken = 0;
    int place = 0;
    for (const struct waiting_file *file; (file = backlog_take(backlog)); taken++)
        place = file->name[0] == 'o' ? taken : place;
    ck_assert(place > 0 && place < 200 && taken < 300000);
    ck_assert(backlog_has_owner(backlog, 1) && !backlog_has_owner(backlog, 2));
    backlog_free(backlog);
}
END_TEST

UNIT_SUITE(backlog, an_owners_files_come_oldest_first, a_large_file_costs_its_owner_many_turns,
           a_flood_past_the_limit_leaves_room_for_others)
