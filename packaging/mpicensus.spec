# `make rpm` builds the files. packaging/rpm stages and strips them, and defines `stage`,
# `product_version` and `today`.

%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
# MPI is the site's own choice, and so never required. Nobody links against the collector's parts.
%global __requires_exclude_from /(probe|mpicensus-replay)-
%global __provides_exclude_from .

Name:           mpicensus
Version:        %{product_version}
Release:        1%{?dist}
Summary:        Census of a computing centre's MPI use
License:        MIT
Group:          Applications/System
Packager:       The mpicensus project
Requires:       mpicensus-collector = %{version}
Requires:       (tzdata or timezone)
Requires(pre):  /usr/sbin/useradd

%description
Loads the collector's records and the scheduler's job records into SQLite.
From them it answers queries, writes the yearly report, mails feedback to
users and makes tuning input for the MPI library.

%package collector
Summary:        Records how jobs use MPI, for compute nodes
Group:          Applications/System

%description collector
The PMPI library that a site preloads into its jobs, with a Slurm prolog, a
modulefile and a profile script that turn it on, and the forwarder for a
node-local spool. Installing it turns nothing on.

%install
cp -a %{stage}/collector/. %{stage}/service/. %{buildroot}

%pre
getent passwd mpicensus >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/mpicensus --shell /sbin/nologin mpicensus

%post
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    systemctl try-restart mpicensus-ingest.service || :
fi

%files -f %{stage}/service.files

%files collector -f %{stage}/collector.files

%changelog
* %{today} The mpicensus project - %{version}-1
- Build version %{version}.
