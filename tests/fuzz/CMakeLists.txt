# Every fuzz_*.c defines LLVMFuzzerTestOneInput. With CREEL_FUZZ each becomes a libFuzzer program;
# otherwise it is only compiled, so that it is linted and cannot rot.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzz_targets})
    get_filename_component(name ${source} NAME_WE)
    if(CREEL_FUZZ)
        add_executable(${name} ${source})
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name} OBJECT ${source})
    endif()
    target_link_libraries(${name} PRIVATE test_support)
    target_compile_options(${name} PRIVATE -Wno-missing-prototypes)
endforeach()
