# The spiders that `creel new` writes. Each becomes a constant in the program, and is also compiled
# on its own, so that it gets the project's warnings and is linted.
file(GLOB templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/framework/cli/templates/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})

set(constants "")
foreach(template ${templates})
    get_filename_component(name ${template} NAME_WE)
    file(READ ${template} bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes ${bytes})
    string(APPEND constants "static const char ${name}_template[] = \"${bytes}\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@constants@" @ONLY)
target_include_directories(creel PRIVATE ${PROJECT_BINARY_DIR}/generated)

add_library(templates OBJECT ${templates})
target_include_directories(templates PRIVATE ${PROJECT_SOURCE_DIR}/framework/include)
