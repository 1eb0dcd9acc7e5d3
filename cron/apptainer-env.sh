# shellcheck shell=bash
# Preloads the collector in an Apptainer container, if the job has it and it loads in this image.
# Bind it to /.singularity.d/env/zz-mpicensus.sh. Apptainer's built-in shell reads it.

# Apptainer hides the host's variables while it reads this folder, and lists them in one of its own.
mpicensus_host_variable() {
    local newline=$'\n' rest
    rest=$newline${__exported_env__:-}
    case $rest in *"$newline$1="*) ;; *) return 0 ;; esac
    rest=${rest#*"$newline$1="}
    printf %s "${rest%%"$newline"*}"
}

mpicensus_preload() {
    local library preloads
    library=$(mpicensus_host_variable AP_SITE_PRELOAD)
    preloads=${LD_PRELOAD-$(mpicensus_host_variable LD_PRELOAD)}
    case ${AP_DISABLE-$(mpicensus_host_variable AP_DISABLE)} in
    '' | 0 | [Nn][Oo] | [Oo][Ff][Ff] | [Ff][Aa][Ll][Ss][Ee]) ;;
    *) return 0 ;;
    esac
    case $preloads in *libmpicensus.so*) return 0 ;; esac
    # The user has asked for no preloads, as with APPTAINERENV_LD_PRELOAD=.
    [ -n "${LD_PRELOAD-unset}" ] || return 0
    [ -f "$library" ] && [ -x /usr/bin/getconf ] || return 0
    # Another libc, one that is too old, or another processor all give some other answer.
    case $(LD_PRELOAD=$library /usr/bin/getconf GNU_LIBC_VERSION 2>&1) in
    'glibc '*) export LD_PRELOAD="${preloads:+$preloads:}$library" ;;
    esac
}

# Once this folder exists, Apptainer sets the user's --env only after 99-base.sh, which an image
# that Apptainer did not build lacks.
if [ -n "${APPTAINER_NAME:-}" ] && [ ! -f /.singularity.d/env/99-base.sh ]; then
    # shellcheck source=/dev/null
    . /.inject-apptainer-env.sh
fi
mpicensus_preload
