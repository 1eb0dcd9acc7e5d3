/* The MPI functions that take no handles, and so are the same in every MPI. */
#pragma once

enum { LONGEST_TEXT = 8192 };

int MPI_Init(int *argc, char ***argv);
int MPI_Initialized(int *flag);
int MPI_Get_processor_name(char *name, int *length);
int MPI_Get_library_version(char *version, int *length);
int MPI_Pcontrol(int level, ...);
int MPI_Finalize(void);

/* Of plugin.c. */
void plugin_start(void);
void plugin_finish(void);
