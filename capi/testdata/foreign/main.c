/* Needs MPI only through hello, which with LATE it loads as an interpreter would. */
#include <dlfcn.h>

int hello(int argc, char **argv);

int main(int argc, char **argv) {
#ifdef LATE
    return ((__typeof__(&hello))dlsym(dlopen(LATE, RTLD_NOW), "hello"))(argc, argv);
#else
    return hello(argc, argv);
#endif
}
