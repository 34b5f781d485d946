project('hello', 'c', 'cpp', 'fortran')
executable('c', 'hello.c', dependencies: dependency('mpi', language: 'c', method: get_option('method')))
executable('cxx', 'hello.cpp', dependencies: dependency('mpi', language: 'cpp', method: get_option('method')))
executable('fortran', 'hello.f90', dependencies: dependency('mpi', language: 'fortran', method: get_option('method')))
