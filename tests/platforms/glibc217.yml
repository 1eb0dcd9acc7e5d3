# The oldest glibc that the collector loads on, as in a CentOS 7 image, and an MPI that runs on it.
dependencies:
  - sysroot_linux-64=2.17
  - mpich=3.4.3=h*
