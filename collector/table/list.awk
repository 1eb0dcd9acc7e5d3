# Writes functions.def, a list for the C preprocessor:
#   FUNCTION(name, plain, family, class, mode, role, has_waiting, arity)   one that is counted
#   FORWARDED(name, arity)                                                 one that is only passed on
# The file that includes it defines the macros that it needs.

END {
    print "/* Made from collector/table/functions.txt. */"
    print "#ifndef FUNCTION\n#define FUNCTION(...)\n#endif"
    print "#ifndef FORWARDED\n#define FORWARDED(...)\n#endif"
    for (n = 0; n < counted; n++)
        printf "FUNCTION(%s, %s, %s, CLASS_%s, MODE_%s, ROLE_%s, %d, %d)\n",
            name[n], plain[n], family[n], toupper(class[n]), toupper(mode[n]),
            role[n] == "all" ? "OTHER" : toupper(role[n]),
            role[n] == "all" && mode[n] == "blocking", arity(n)
    for (; n < count; n++)
        printf "FORWARDED(%s, %d)\n", name[n], arity(n)
    print "#undef FUNCTION\n#undef FORWARDED"
}
