# The library is linked statically, so that a test can mock its device attribute queries.
target_link_libraries(test_cuda PRIVATE tiletrace_api)
target_link_options(test_cuda PRIVATE LINKER:--wrap=cudaDeviceGetAttribute)
