/* Why a file in the spool is not loaded. */
#pragma once

enum refusal {
    REFUSED_NOT_A_FILE,
    REFUSED_LINK,
    REFUSED_UNREADABLE,
    REFUSED_UNSAFE_MODE,
    REFUSED_OVERSIZED,
    REFUSED_TRUNCATED,
    REFUSED_ENCODING,
    REFUSED_NESTING,
    REFUSED_SYNTAX,
    REFUSED_OUT_OF_RANGE,
    REFUSED_INVALID,
    REFUSED_WRONG_CLOCK,
    REFUSED_LOG_MISSING,
    REFUSALS
};

/* One word, which names its folder in the quarantine. */
static inline const char *refusal_name(enum refusal refusal)
{
    static const char *const names[REFUSALS] = {
        [REFUSED_NOT_A_FILE] = "not_a_file",   [REFUSED_LINK] = "link",
        [REFUSED_UNREADABLE] = "unreadable",   [REFUSED_UNSAFE_MODE] = "unsafe_mode",
        [REFUSED_OVERSIZED] = "oversized",     [REFUSED_TRUNCATED] = "truncated",
        [REFUSED_ENCODING] = "not_utf8",       [REFUSED_NESTING] = "too_deep",
        [REFUSED_SYNTAX] = "not_json",         [REFUSED_OUT_OF_RANGE] = "out_of_range",
        [REFUSED_INVALID] = "invalid",         [REFUSED_WRONG_CLOCK] = "wrong_clock",
        [REFUSED_LOG_MISSING] = "log_missing",
    };
    return names[refusal];
}
