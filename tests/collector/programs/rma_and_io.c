/* Each rank calls each one-sided or file function that moves data once, for six ints. */
#include "scenario.h"

enum { INTS = 6, PAIRS = INTS / 2, ROOM = 1000 };

static int out[ROOM], in[ROOM];
static MPI_Request request;
static MPI_File file;

static void complete(void)
{
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Win open_window(void)
{
    void *base;
    MPI_Win window;
    MPI_Win_allocate(sizeof in, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    return window;
}

static void close_window(MPI_Win window)
{
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

#define AT(peer) peer, 0, PAIRS, pair
#define DATA(buffer) buffer, INTS, MPI_INT

static void access_window(int peer)
{
    MPI_Datatype pair = contiguous(2, MPI_INT);
    MPI_Win window = open_window();
    FORM(MPI_Put)(DATA(out), AT(peer), window);
    FORM(MPI_Get)(DATA(in), AT(peer), window);
    FORM(MPI_Accumulate)(DATA(out), AT(peer), MPI_SUM, window);
    FORM(MPI_Get_accumulate)(DATA(out), DATA(in), AT(peer), MPI_SUM, window);
    MPI_Fetch_and_op(out, in, MPI_INT, peer, 0, MPI_SUM, window);
    MPI_Compare_and_swap(out, out + 1, in, MPI_INT, peer, 0, window);
    FORM(MPI_Rput)(DATA(out), AT(peer), window, &request);
    complete();
    FORM(MPI_Rget)(DATA(in), AT(peer), window, &request);
    complete();
    FORM(MPI_Raccumulate)(DATA(out), AT(peer), MPI_SUM, window, &request);
    complete();
    FORM(MPI_Rget_accumulate)(DATA(out), DATA(in), AT(peer), MPI_SUM, window, &request);
    complete();
    close_window(window);
    MPI_Type_free(&pair);
}

static void one_sided(void)
{
    access_window(1 - rank);
}

static void one_sided_to_nobody(void)
{
    access_window(MPI_PROC_NULL);
}

/* With MPI_NO_OP, the origin's buffer, count and type are ignored. */
static void fetch_only(void)
{
    MPI_Datatype pair = contiguous(2, MPI_INT);
    MPI_Win window = open_window();
    FORM(MPI_Get_accumulate)
    (NULL, ROOM, MPI_DATATYPE_NULL, DATA(in), AT(1 - rank), MPI_NO_OP, window);
    FORM(MPI_Rget_accumulate)
    (NULL, ROOM, MPI_DATATYPE_NULL, DATA(in), AT(1 - rank), MPI_NO_OP, window, &request);
    complete();
    MPI_Fetch_and_op(NULL, in, MPI_INT, 1 - rank, 0, MPI_NO_OP, window);
    close_window(window);
    MPI_Type_free(&pair);
}

/* `verb` is read or write. */
#define EVERY_ACCESS(verb, buffer)                                                                 \
    FORM(MPI_File_##verb)(file, DATA(buffer), MPI_STATUS_IGNORE);                                  \
    FORM(MPI_File_##verb##_all)(file, DATA(buffer), MPI_STATUS_IGNORE);                            \
    FORM(MPI_File_##verb##_at)(file, 0, DATA(buffer), MPI_STATUS_IGNORE);                          \
    FORM(MPI_File_##verb##_at_all)(file, 0, DATA(buffer), MPI_STATUS_IGNORE);                      \
    FORM(MPI_File_##verb##_shared)(file, DATA(buffer), MPI_STATUS_IGNORE);                         \
    FORM(MPI_File_##verb##_ordered)(file, DATA(buffer), MPI_STATUS_IGNORE);                        \
    FORM(MPI_File_i##verb)(file, DATA(buffer), &request), complete();                              \
    FORM(MPI_File_i##verb##_all)(file, DATA(buffer), &request), complete();                        \
    FORM(MPI_File_i##verb##_at)(file, 0, DATA(buffer), &request), complete();                      \
    FORM(MPI_File_i##verb##_at_all)(file, 0, DATA(buffer), &request), complete();                  \
    FORM(MPI_File_i##verb##_shared)(file, DATA(buffer), &request), complete();                     \
    FORM(MPI_File_##verb##_all_begin)(file, DATA(buffer));                                         \
    MPI_File_##verb##_all_end(file, buffer, MPI_STATUS_IGNORE);                                    \
    FORM(MPI_File_##verb##_at_all_begin)(file, 0, DATA(buffer));                                   \
    MPI_File_##verb##_at_all_end(file, buffer, MPI_STATUS_IGNORE);                                 \
    FORM(MPI_File_##verb##_ordered_begin)(file, DATA(buffer));                                     \
    MPI_File_##verb##_ordered_end(file, buffer, MPI_STATUS_IGNORE)

static void open_file(MPI_Offset bytes)
{
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, bytes);
    MPI_File_sync(file);
}

static void files(void)
{
    open_file(sizeof in);
    EVERY_ACCESS(write, out);
    EVERY_ACCESS(read, in);
    MPI_File_close(&file);
}

static void short_read(void)
{
    open_file(INTS * sizeof(int));
    FORM(MPI_File_read_at)(file, 0, in, ROOM, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {
        {"one-sided", one_sided, MPI_THREAD_SINGLE},
        {"one-sided-to-nobody", one_sided_to_nobody, MPI_THREAD_SINGLE},
        {"fetch-only", fetch_only, MPI_THREAD_SINGLE},
        {"files", files, MPI_THREAD_SINGLE},
        {"short-read", short_read, MPI_THREAD_SINGLE},
    };
    return play(SCENARIOS, LENGTH(SCENARIOS), argc, argv);
}
