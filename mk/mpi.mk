# Finds the MPI libraries. MPIS lists them; MPICC_name is each one's compiler wrapper.

# The ABI that a compiler wrapper builds for, or nothing.
mpi_abi = $(shell scripts/mpi-info abi $1)
mpi_find = $(firstword $(foreach cc,$2,$(if $(filter $1,$(call mpi_abi,$(cc))),$(cc))))

# RHEL and SLES keep each MPI in a folder that is not in PATH.
mpi_packaged = $(wildcard /usr/lib64/$1/bin/mpicc /usr/lib64/mpi/gcc/$1*/bin/mpicc)

ifndef MPICC_mpich
MPICC_mpich := $(call mpi_find,mpich,mpicc.mpich mpicc $(call mpi_packaged,mpich))
endif
ifndef MPICC_openmpi
MPICC_openmpi := $(call mpi_find,openmpi,mpicc.openmpi mpicc $(call mpi_packaged,openmpi))
endif
ifndef MPICC_abi
MPICC_abi := $(call mpi_find,abi,mpicc_abi)
endif

MPIS := $(foreach mpi,mpich openmpi abi,$(if $(MPICC_$(mpi)),$(mpi)))

# Flags for building against each with $(CC): MPI_CFLAGS_name and MPI_LIBS_name.
$(foreach mpi,$(MPIS),\
	$(eval MPI_CFLAGS_$(mpi) := $(shell scripts/mpi-info cflags $(MPICC_$(mpi))))\
	$(eval MPI_LIBS_$(mpi) := $(shell scripts/mpi-info libs $(MPICC_$(mpi)))))
