/* json_speed.c: prints the CPU seconds that reading a JSON file takes, and its count of members. */
#include "base/value.h"

#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    creel__buffer text = {0};
    creel__arena arena = {0};

    if (argc != 2 || !creel__buffer_read_file(&text, argv[1]))
        return 2;

    clock_t began = clock();
    const creel_value *value =
        creel__json_parse(&arena, (creel__span){text.data, text.len}, NULL, NULL);

    printf("%f %zu\n", (double)(clock() - began) / CLOCKS_PER_SEC, creel_value_count(value));
    creel__arena_clear(&arena);
    creel__buffer_free(&text);
    return !value;
}
