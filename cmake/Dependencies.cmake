# Everything comes from the distribution; the build vendors and downloads nothing.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# What base, text and html need, and so all that the SQLite extension links.
pkg_check_modules(PARSING REQUIRED IMPORTED_TARGET
    libxml-2.0 libpcre2-8 icu-uc libxxhash zlib libzstd)
pkg_check_modules(CRAWLING REQUIRED IMPORTED_TARGET
    libcurl libevent_core libevent_pthreads sqlite3 libpsl libbrotlidec libcrypto
    libssl libcares libdeflate yaml-0.1)
pkg_check_modules(PROGRAM REQUIRED IMPORTED_TARGET libedit libevent_extra)
pkg_check_modules(HIREDIS IMPORTED_TARGET hiredis)
option(CREEL_REDIS "Share crawls through Redis" ${HIREDIS_FOUND})

add_library(creel_dependencies INTERFACE)
target_include_directories(creel_dependencies INTERFACE
    ${PROJECT_SOURCE_DIR}/framework/include ${PROJECT_SOURCE_DIR}/framework ${PROJECT_SOURCE_DIR})
target_link_libraries(creel_dependencies INTERFACE
    PkgConfig::PARSING PkgConfig::CRAWLING Threads::Threads ${CMAKE_DL_LIBS} m)
if(CREEL_REDIS)
    target_link_libraries(creel_dependencies INTERFACE PkgConfig::HIREDIS)
    target_compile_definitions(creel_dependencies INTERFACE CREEL_WITH_REDIS)
endif()

include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::PARSING)
check_symbol_exists(XXH3_128bits_dispatch xxh_x86dispatch.h CREEL_WITH_XXH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)
if(CREEL_WITH_XXH_DISPATCH)
    target_compile_definitions(creel_dependencies INTERFACE CREEL_WITH_XXH_DISPATCH)
endif()
