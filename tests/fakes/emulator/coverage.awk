# Reads the solver harness's output from one or more runs, and fails if a solver took no case in any of them.
/cases of [^:]*: / {
    sub(/.*cases of [^:]*: /, "")
    for (at = 1; at < NF; at += 2) cases[$at] += $(at + 1)
}
match($0, /skipped solver [^:]*/) { cases[substr($0, RSTART + 15, RLENGTH - 15)] += 0 }
END {
    for (solver in cases) {
        solvers++
        if (!cases[solver]) { print "FAILED  " solver " took no case on the emulator"; idle++ }
    }
    print solvers - idle " of " solvers + 0 " solvers took a case on the emulator"
    exit idle || !solvers
}
