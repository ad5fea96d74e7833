pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
find_package(Python3 COMPONENTS Interpreter)
if(NOT CMOCKA_FOUND OR NOT Python3_FOUND)
    message(STATUS "The tests need cmocka and Python 3, and are left out")
    return()
endif()

# Public test data is optional: a test that needs it says that it skipped.
set(CREEL_VECTORS ${PROJECT_SOURCE_DIR}/../shared/vectors CACHE PATH "Folder of public test data")
set(environment CREEL=${PROJECT_BINARY_DIR}/creel CREEL_BUILD=${PROJECT_BINARY_DIR}
    CREEL_VECTORS=${CREEL_VECTORS} CREEL_SANITIZE=${CREEL_SANITIZE}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC creel_internal PkgConfig::CMOCKA)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# What ThreadSanitizer runs: this target builds it, and the label "threaded" selects it.
add_custom_target(threaded_tests)
add_dependencies(threaded_tests creel libcreel)

# Sets `name` to the file's, as in test_css, and `test` to CTest's, as in unit/html/test_css.
macro(name_test source)
    get_filename_component(name ${source} NAME_WE)
    file(RELATIVE_PATH test ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    string(REGEX REPLACE "[.][a-z]+$" "" test ${test})
endmacro()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source ${unit_tests})
    name_test(${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${test} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${test} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
    if(name MATCHES "thread")
        add_dependencies(threaded_tests ${name})
        set_tests_properties(${test} PROPERTIES LABELS threaded)
    endif()
endforeach()

file(GLOB crawl_tests CONFIGURE_DEPENDS crawl/*/test_*.py)
foreach(source ${crawl_tests})
    name_test(${source})
    add_test(NAME ${test} COMMAND ${Python3_EXECUTABLE} -m unittest ${source}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${test} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
    if(name MATCHES "thread|resume")
        set_tests_properties(${test} PROPERTIES LABELS threaded)
    endif()
endforeach()

# These test the project rather than the crawler, and gain nothing from a sanitizer.
if(NOT CREEL_SANITIZE)
    file(GLOB project_tests CONFIGURE_DEPENDS project/test_*.py)
    foreach(source ${project_tests})
        get_filename_component(name ${source} NAME_WE)
        add_test(NAME project/${name} COMMAND ${Python3_EXECUTABLE} -m unittest ${source}
                 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
        set_tests_properties(project/${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
    endforeach()

    # Compiled here too, so that they get the project's warnings and are linted.
    file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.c)
    add_library(examples OBJECT ${examples})
    file(GLOB kept_plugins CONFIGURE_DEPENDS releases/*/plugin.c fixtures/*.c)
    target_sources(examples PRIVATE ${kept_plugins})
    target_include_directories(examples PRIVATE ${PROJECT_SOURCE_DIR}/framework/include)
endif()

add_subdirectory(fuzz)

add_executable(parse_speed bench/parse_speed.c)
target_link_libraries(parse_speed PRIVATE creel_internal)
add_executable(json_speed bench/json_speed.c)
target_link_libraries(json_speed PRIVATE creel_internal)
add_executable(store_speed bench/store_speed.c)
target_link_libraries(store_speed PRIVATE creel_internal)
# It links nothing of Creel's, so that it starts as quickly as a program can.
pkg_check_modules(FETCHING REQUIRED IMPORTED_TARGET libcurl libevent_core)
add_executable(bare_fetch bench/peers/bare_fetch.c)
target_link_libraries(bare_fetch PRIVATE PkgConfig::FETCHING)
add_executable(bare_fetch_hosts bench/peers/bare_fetch_hosts.c)
target_link_libraries(bare_fetch_hosts PRIVATE PkgConfig::FETCHING)
add_executable(bare_links bench/peers/bare_fetch_hosts.c)
target_compile_definitions(bare_links PRIVATE FINDS_LINKS)
target_link_libraries(bare_links PRIVATE creel_internal PkgConfig::FETCHING)
add_executable(name_server bench/name_server.c)
target_include_directories(name_server PRIVATE ${PROJECT_SOURCE_DIR}/framework)
# Compiled here too, so that they get the project's warnings and are linted.
file(GLOB bench_spiders CONFIGURE_DEPENDS bench/spiders/*.c)
add_library(bench_spiders OBJECT ${bench_spiders})
target_include_directories(bench_spiders PRIVATE ${PROJECT_SOURCE_DIR}/framework/include)
