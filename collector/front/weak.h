/* A program that is built for several versions of MPI, as mpi4py is, refers weakly to the newer
 * functions and does without those whose address is null. The collector exports them all, so the
 * dynamic linker has given it addresses that lead nowhere. */
#pragma once

/* In each loaded object that has an MPI, makes null the weak references to functions that only the
 * collector defines, as they would be without it. */
void weak_references_withdraw(void);
