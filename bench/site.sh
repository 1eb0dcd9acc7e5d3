# shellcheck shell=sh
# Sourced by benchmarks, so that they share one synthetic database of each size. Needs BUILD.
#
#     db=$(site_database RUNS [OPTION...])
#
# prints the path of a database of that many runs with their jobs, and builds it first unless it is
# there. The options go to census-synth. Treat the database as read-only. The jobs that were
# imported stay beside it as jobs.txt, and the archive as census.db.archive.

# Changes with whatever decides a database's content.
site_stamp() {
    cat "$BUILD/bin/census-synth" db/migrations/*.sql db/*.sql ingest/apps/apps.csv | cksum
}

site_build() (
    folder=$1
    shift
    export MPICENSUS_CONFIG=/dev/null
    rm -rf "$folder" && mkdir -p "$folder" &&
        "$BUILD/bin/census-synth" --runs "$@" --spool "$folder/spool" --jobs "$folder/jobs.txt" &&
        "$BUILD/bin/mpicensus" jobs import --db "$folder/census.db" --timezone UTC "$folder/jobs.txt" &&
        "$BUILD/bin/mpicensus" ingest --once --settle 0 --trust-user --spool "$folder/spool" \
            --db "$folder/census.db" &&
        rm -rf "$folder/spool" && site_stamp >"$folder/stamp"
)

site_folder() {
    echo "$BUILD/bench/site-$(printf %s "$*" | tr -cs 'A-Za-z0-9' -)"
}

# site_adopt FOLDER RUNS [OPTION...] keeps a site that a benchmark has loaded itself.
site_adopt() (
    loaded=$1
    shift
    folder=$(site_folder "$@")
    rm -rf "$folder" "$loaded/spool" && mv "$loaded" "$folder" && site_stamp >"$folder/stamp"
)

site_database() (
    folder=$(site_folder "$@")
    if [ "$(cat "$folder/stamp" 2>/dev/null)" != "$(site_stamp)" ]; then
        echo "Building a synthetic site of $1 runs in $folder" >&2
        site_build "$folder" "$@" >&2 || exit
    fi
    echo "$folder/census.db"
)
