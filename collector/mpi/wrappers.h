/* The wrappers that are written by hand, because they must act before the call as well as after.
 * The others are made from functions.txt, into a file that includes only this header. */
#pragma once

#include "collector/mpi/collectives.h"
#include "collector/mpi/rules.h"

extern const code wrappers[COUNTED_FUNCTIONS];

/* completion.c. The tests of several requests also serve MPI_Request_get_status_all and so on. */
int wrap_wait(MPI_Request *request, MPI_Status *status, route_arg via);
int wrap_waitall(int count, MPI_Request *requests, MPI_Status *statuses, route_arg via);
int wrap_waitany(int count, MPI_Request *requests, int *index, MPI_Status *status, route_arg via);
int wrap_waitsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses,
                  route_arg via);
int wrap_test(MPI_Request *request, int *flag, MPI_Status *status, route_arg via);
int wrap_testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses, route_arg via);
int wrap_testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status,
                 route_arg via);
int wrap_testsome(int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses,
                  route_arg via);
int wrap_request_get_status(MPI_Request request, int *flag, MPI_Status *status, route_arg via);
int wrap_iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status, route_arg via);
int wrap_improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                 MPI_Status *status, route_arg via);

/* frees.c */
int wrap_request_free(MPI_Request *request, route_arg via);
int wrap_cancel(MPI_Request *request, route_arg via);
int wrap_type_free(MPI_Datatype *type, route_arg via);
int wrap_comm_free(MPI_Comm *comm, route_arg via);

/* lifecycle.c */
int wrap_init(int *argc, char ***argv, route_arg via);
int wrap_init_thread(int *argc, char ***argv, int required, int *provided, route_arg via);
int wrap_session_init(MPI_Info info, MPI_Errhandler handler, session_handle *session,
                      route_arg via);
int wrap_finalize(route_arg via);
int wrap_session_finalize(session_handle *session, route_arg via);
int wrap_abort(MPI_Comm comm, int error, route_arg via);
int wrap_pcontrol(int level, word a2, word a3, word a4, word a5, word a6, route_arg via);
