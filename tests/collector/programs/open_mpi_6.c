/* A stand-in for the layout of Open MPI 6: libmpi, and with -DINNER the libopen_mpi that it needs.
 */
#ifdef INNER
int OMPI_C_MPI_DUP_FN(void)
{
    return 0;
}
#else
int PMPI_Abi_get_version(int *major, int *minor);
int PMPI_Abi_get_version(int *major, int *minor)
{
    *major = *minor = -1;
    return 0;
}
#endif
