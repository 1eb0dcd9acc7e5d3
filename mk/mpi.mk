# Finds the MPI libraries. MPIS lists them; MPICC_name is each one's compiler wrapper.

# The ABI that a compiler wrapper builds for, or nothing.
mpi_abi = $(shell scripts/mpi-info abi $1)
mpi_find = $(firstword $(foreach cc,$2,$(if $(filter $1,$(call mpi_abi,$(cc))),$(cc))))

ifndef MPICC_mpich
MPICC_mpich := $(call mpi_find,mpich,mpicc.mpich mpicc)
endif
ifndef MPICC_openmpi
MPICC_openmpi := $(call mpi_find,openmpi,mpicc.openmpi mpicc)
endif
ifndef MPICC_abi
MPICC_abi := $(call mpi_find,abi,mpicc_abi)
endif

MPIS := $(foreach mpi,mpich openmpi abi,$(if $(MPICC_$(mpi)),$(mpi)))

# Flags for building against each with $(CC): MPI_CFLAGS_name and MPI_LIBS_name.
$(foreach mpi,$(MPIS),\
	$(eval MPI_CFLAGS_$(mpi) := $(shell scripts/mpi-info cflags $(MPICC_$(mpi))))\
	$(eval MPI_LIBS_$(mpi) := $(shell scripts/mpi-info libs $(MPICC_$(mpi)))))
