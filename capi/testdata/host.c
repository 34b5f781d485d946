/* Loads a library, and unloads it or just exits. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library) return fprintf(stderr, "%s\n", dlerror());
    return strcmp(argv[2], "dlclose") ? 0 : dlclose(library);
}
