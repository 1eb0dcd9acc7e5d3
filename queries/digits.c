#include "queries/digits.h"

#include <float.h>
#include <math.h>

#include "base/format.h"

enum { SIGNIFICANT = 15, LEAST_BITS = 64 };

/* Where printf() would use no exponent. */
static const double LEAST = 1e-4, MOST = 1e14;
/* Scaling errs by less than this, in units of the last digit. */
static const double DOUBT = 1e-3;

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

/* Finds the digits and how many of them follow the point. False if the rounding is in doubt. */
static bool scale(double number, int64_t *digits, size_t *decimals)
{
    *decimals = G_N_ELEMENTS(powers) - 1;
    while (number * powers[*decimals] >= powers[SIGNIFICANT])
        --*decimals;
    long double scaled = (long double)number * powers[*decimals];
    *digits = (int64_t)(double)scaled;
    double rest = (double)(scaled - (long double)*digits);
    *digits += rest > 0.5;
    return fabs(rest - 0.5) > DOUBT && scaled >= powers[SIGNIFICANT - 1];
}

void digits_add(GString *out, double number)
{
    int64_t digits;
    size_t decimals;
    if (LDBL_MANT_DIG < LEAST_BITS || !(number >= LEAST && number < MOST) ||
        !scale(number, &digits, &decimals)) {
        g_string_append(out, format_exact(number).text);
        return;
    }
    for (; decimals && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[2 * SIGNIFICANT];
    char *start = text + sizeof text;
    for (size_t written = 0; digits || written <= decimals; written++, digits /= 10) {
        if (decimals && written == decimals)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    g_string_append_len(out, start, text + sizeof text - start);
}
