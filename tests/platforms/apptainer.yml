# The container runtime, a module system, and the glibc of an old image.
dependencies:
  - apptainer=1.4
  - lmod
  - sysroot_linux-64=2.17
