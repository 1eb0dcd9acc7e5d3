#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "ingest/archive/archive_files.h"
#include "tests/unit/unit.h"

static struct error err;

static struct archive *new_archive(void)
{
    char folder[] = "/tmp/mpicensus-test-XXXXXX";
    struct config *config = config_new();
    ck_assert_int_eq(config_set(config, CONFIG_OPTION, "ingest.archive", mkdtemp(folder), &err), 0);
    struct archive *archive = archive_new(config);
    config_free(config);
    return archive;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void delete_archive(struct archive *archive)
{
    nftw(archive_path(archive), remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    archive_free(archive);
}

static int64_t append(struct archive *archive, const char *batch, bool sync)
{
    int64_t place;
    ck_assert_int_eq(archive_append(archive, ARCHIVE_RUNS, batch, strlen(batch), &place, &err), 0);
    ck_assert_int_eq(sync ? archive_sync(archive, &err) : 0, 0);
    return place;
}

static int collect(void *all, char *bytes, size_t length, int64_t place, struct error *unused)
{
    (void)place;
    (void)unused;
    g_string_append_len(all, bytes, (gssize)length);
    return 0;
}

static void assert_holds(struct archive *archive, int64_t from, const char *expected)
{
    g_autoptr(GString) all = g_string_new(NULL);
    ck_assert_int_eq(archive_scan_from(archive, ARCHIVE_RUNS, from, collect, all, &err), 0);
    ck_assert_str_eq(all->str, expected);
}

START_TEST(a_sync_cut_at_any_byte_is_not_there_and_is_written_over)
{
    struct archive *archive = new_archive();
    char *path = segment_path(archive, ARCHIVE_RUNS, 1);
    append(archive, "a", true);
    int64_t second = append(archive, "b", false);
    append(archive, "c", true);
    assert_holds(archive, 0, "abc");
    struct stat status;
    stat(path, &status);
    for (off_t length = status.st_size - 1; place_of(1, length) >= second; length--) {
        ck_assert_int_eq(truncate(path, length), 0);
        assert_holds(archive, 0, "a");
    }
    ck_assert_int_eq(truncate(path, 200000), 0);
    ck_assert_int_eq(append(archive, "d", true), second);
    assert_holds(archive, 0, "ad");
    free(path);
    delete_archive(archive);
}
END_TEST

START_TEST(what_is_abandoned_can_be_read_only_by_its_place_and_until_then)
{
    struct archive *archive = new_archive();
    int64_t place = append(archive, "a", false);
    g_autoptr(GString) batch = g_string_new(NULL);
    ck_assert_int_eq(archive_read(archive, ARCHIVE_RUNS, &place, batch, &err), 0);
    ck_assert_str_eq(batch->str, "a");
    assert_holds(archive, 0, "");
    archive_abandon(archive);
    append(archive, "b", true);
    assert_holds(archive, 0, "b");
    delete_archive(archive);
}
END_TEST

START_TEST(a_full_segment_is_followed_by_a_new_one)
{
    const off_t full = 256 << 20;
    struct archive *archive = new_archive();
    char *path = segment_path(archive, ARCHIVE_RUNS, 1);
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    ck_assert(lseek(fd, full, SEEK_SET) == full && commit_mark_write(fd, full) == 0 &&
              close(fd) == 0);

    int64_t end;
    append(archive, "lost", false);
    archive_abandon(archive);
    ck_assert_int_eq(archive_end(archive, ARCHIVE_RUNS, &end, &err), 0);
    ck_assert_int_eq(end, place_of(1, full + COMMIT_MARK_BYTES));
    ck_assert_int_eq(append(archive, "a", true), place_of(2, 0));
    assert_holds(archive, end, "a");

    unlink(path);
    ck_assert_int_eq(archive_scan(archive, ARCHIVE_RUNS, collect, NULL, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "runs-000001.zst"));
    free(path);
    delete_archive(archive);
}
END_TEST

UNIT_SUITE(archive, a_sync_cut_at_any_byte_is_not_there_and_is_written_over,
           what_is_abandoned_can_be_read_only_by_its_place_and_until_then,
           a_full_segment_is_followed_by_a_new_one)
