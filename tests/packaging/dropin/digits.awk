# Prints 1,600 noisy seven-segment digits in the format that examples-c/train.c reads, so that its test needs no download.

function uniform() {
    state = state * 16807 % 2147483647
    return state / 2147483647
}

function stroke(top, left, bottom, right,    row, column) {
    for (row = top; row <= bottom; row++)
        for (column = left; column <= right; column++) ink[(row + down) * 8 + column + across] = 1
}

BEGIN {
    state = 1
    split("abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg", segments)
    for (image = 0; image < 1600; image++) {
        split("", ink)
        digit = int(uniform() * 10); down = int(uniform() * 2); across = int(uniform() * 3)
        lit = segments[digit + 1]
        if (lit ~ /a/) stroke(0, 1, 0, 4)
        if (lit ~ /b/) stroke(0, 4, 3, 4)
        if (lit ~ /c/) stroke(3, 4, 6, 4)
        if (lit ~ /d/) stroke(6, 1, 6, 4)
        if (lit ~ /e/) stroke(3, 1, 6, 1)
        if (lit ~ /f/) stroke(0, 1, 3, 1)
        if (lit ~ /g/) stroke(3, 1, 3, 4)
        for (pixel = 0; pixel < 64; pixel++) printf "%d,", 8 * (pixel in ink) + int(uniform() ^ 3 * 6)
        print digit
    }
}
