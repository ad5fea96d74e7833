# One object library per layer; a new source file in a layer's folder needs no entry here.
set(CREEL_OBJECTS "")
foreach(folder framework/base framework/async framework/text framework/html framework/extract
               framework/http framework/net framework/browser framework/engine storage middlewares
               pipelines framework/spiders framework/app)
    get_filename_component(layer ${folder} NAME)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.c)
    if(NOT CREEL_REDIS)
        list(FILTER sources EXCLUDE REGEX "/storage/redis/[^/]*$")
    endif()
    if(sources)
        add_library(creel_${layer} OBJECT ${sources})
        target_link_libraries(creel_${layer} PRIVATE creel_dependencies)
        list(APPEND CREEL_OBJECTS $<TARGET_OBJECTS:creel_${layer}>)
    endif()
endforeach()

# This layer calls assert(), whose messages would carry the checkout's path into an installed copy.
target_compile_options(creel_extract PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

# The scripts for Redis and the browser are compiled in, each as the characters of a C string.
foreach(path storage/redis/sync.lua storage/redis/status.lua framework/browser/page.js)
    set(source ${PROJECT_SOURCE_DIR}/${path})
    get_filename_component(script ${path} NAME)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/scripts/${script}.inc CONTENT "${bytes}0\n")
endforeach()
target_include_directories(creel_storage PRIVATE ${PROJECT_BINARY_DIR}/scripts)
target_include_directories(creel_browser PRIVATE ${PROJECT_BINARY_DIR}/scripts)

# Unit tests and benchmarks reach private functions through this archive.
add_library(creel_internal STATIC ${CREEL_OBJECTS})
target_link_libraries(creel_internal PUBLIC creel_dependencies)

add_library(libcreel SHARED ${CREEL_OBJECTS})
target_link_libraries(libcreel PRIVATE creel_dependencies)
set_target_properties(libcreel PROPERTIES
    OUTPUT_NAME creel VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# `creel run` looks for the headers beside itself.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/framework/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

# The program holds the library's code and exports its API to plugins. It also carries the library's
# soname, so a plugin linked with -lcreel binds to the program rather than to a second copy.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/framework/cli/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/templates/[^/]*$")
if(sources)
    add_executable(creel ${sources} ${CREEL_OBJECTS})
    target_link_libraries(creel PRIVATE creel_dependencies PkgConfig::PROGRAM)
    target_link_options(creel PRIVATE LINKER:-soname,libcreel.so.${PROJECT_VERSION_MAJOR})
    set_target_properties(creel PROPERTIES ENABLE_EXPORTS ON)
endif()

# The SQLite extension calls the SQLite that loads it, and links none. It is never unloaded, since
# threads that used it run its destructors when they end.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/storage/sql/*.c)
add_library(creel_sql MODULE ${sources} storage/file/body.c
    $<TARGET_OBJECTS:creel_base> $<TARGET_OBJECTS:creel_text> $<TARGET_OBJECTS:creel_html>)
target_compile_definitions(creel_sql PRIVATE CREEL_SQL_EXTENSION)
target_include_directories(creel_sql PRIVATE
    $<TARGET_PROPERTY:creel_dependencies,INTERFACE_INCLUDE_DIRECTORIES> ${CRAWLING_INCLUDE_DIRS})
# From an archive it takes only what it calls.
add_library(creel_extract_archive STATIC $<TARGET_OBJECTS:creel_extract>)
target_link_libraries(creel_sql PRIVATE creel_extract_archive PkgConfig::PARSING Threads::Threads m)
set(exports ${PROJECT_SOURCE_DIR}/cmake/creel_sql.map)
target_link_options(creel_sql PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
if(NOT CREEL_SANITIZE AND NOT CREEL_FUZZ)
    target_link_options(creel_sql PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(creel_sql PROPERTIES PREFIX "" LINK_DEPENDS ${exports})

# The dashboard's files are built into the program.
set(page_folder ${PROJECT_SOURCE_DIR}/framework/cli/dashboard/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
add_custom_command(OUTPUT page_files.c
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} -DOUTPUT=page_files.c
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake VERBATIM)
target_sources(creel PRIVATE ${PROJECT_BINARY_DIR}/page_files.c)

# What tools/train_content.py loads. It is built with the rest so that it cannot rot.
add_library(content_probe MODULE tools/content_probe.c)
target_link_libraries(content_probe PRIVATE creel_internal)
set_target_properties(content_probe PROPERTIES PREFIX "")
