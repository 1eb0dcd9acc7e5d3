# SLES 15's compiler, and RHEL 9's SQLite. The rest is as old as in rhel8.yml.
dependencies:
  - gcc_impl_linux-64=7.5
  - sysroot_linux-64=2.28
  - sqlite=3.34
  - glib=2.56
  - libcurl=7.61
  - zstd=1.4.4
  - jansson=2.14
  - libacl
  - mpich=3.4.3=h*
