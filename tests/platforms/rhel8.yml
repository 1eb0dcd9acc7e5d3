# RHEL 8's compiler and libraries. Its jansson is 2.14 since RHEL 8.6; its libacl is of another
# version than this.
dependencies:
  - gcc_impl_linux-64=8.5
  - sysroot_linux-64=2.28
  - sqlite=3.26
  - glib=2.56
  - libcurl=7.61
  - zstd=1.4.4
  - jansson=2.14
  - libacl
  - mpich=3.4.3=h*
