-- A share of each run's time, for `mpi-fraction`, `collective-fraction` and `p2p-fraction`.

-- name: mpi
SELECT grp, mpi_fraction, core_hours FROM grouped_run;

-- name: collective
SELECT grp, collective_fraction, core_hours FROM grouped_run;

-- name: p2p
SELECT grp, p2p_fraction, core_hours FROM grouped_run;
