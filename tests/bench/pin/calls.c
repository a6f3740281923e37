/* Prints the processor time of one call into a library, in picoseconds. */
#include <stdio.h>
#include <time.h>

int step(int value);

int main(void)
{
    const int calls = 50000000;
    const clock_t start = clock();
    int value = 0;
    while (value < calls)
        value = step(value);
    printf("%.0f\n", (double)(clock() - start) / CLOCKS_PER_SEC * 1e12 / calls);
    return 0;
}
