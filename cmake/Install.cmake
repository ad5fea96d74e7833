# Every installed file finds the others by a relative path, so a prefix can be moved.
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/generated)

target_include_directories(libcreel INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/framework/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libcreel PROPERTIES EXPORT_NAME creel)
add_library(creel::creel ALIAS libcreel)

# All that is installed, and no test.
add_custom_target(products)
add_dependencies(products creel libcreel creel_sql)

install(TARGETS creel)
install(TARGETS libcreel EXPORT creel)
install(TARGETS creel_sql LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY framework/include/creel TYPE INCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md TYPE DOC OPTIONAL)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/creel)
write_basic_package_version_file(${generated}/creel-config-version.cmake
    COMPATIBILITY SameMajorVersion)
install(EXPORT creel NAMESPACE creel:: FILE creel-config.cmake DESTINATION ${package_folder})
install(FILES ${generated}/creel-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_headers
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/creel.pc.in ${generated}/creel.pc @ONLY)
install(FILES ${generated}/creel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The program describes itself, so these cannot drift from it.
function(install_help format name folder)
    add_custom_command(OUTPUT ${generated}/${name} DEPENDS creel
        COMMAND creel help --format ${format} > ${generated}/${name})
    add_custom_target(help_${format} ALL DEPENDS ${generated}/${name})
    add_dependencies(products help_${format})
    install(FILES ${generated}/${name} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING AND NOT CREEL_SANITIZE AND NOT CREEL_FUZZ)
    install_help(man creel.1 ${CMAKE_INSTALL_MANDIR}/man1)
    install_help(bash creel ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    install_help(zsh _creel ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Creel project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION "Creel crawls websites from the command line, or with spiders written
in YAML or C. One SQLite file holds a crawl's queue and results, so it resumes
wherever it was stopped.")
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
# Only `creel run spider.c` compiles.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev | libc-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "sqlite3, pkg-config, chromium-headless-shell | chromium, chromium-sandbox")
include(CPack)
