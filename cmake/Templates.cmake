# The spiders that `creel new` writes, and their schema. Each becomes a constant in the program. The
# C ones are also compiled on their own, so that they get the project's warnings and are linted.
file(GLOB templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/framework/cli/templates/*.c)
file(GLOB spider_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/framework/cli/templates/*.yaml)
set(embedded ${templates} ${spider_files} ${PROJECT_SOURCE_DIR}/docs/spider.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})

set(constants "")
foreach(template ${embedded})
    get_filename_component(name ${template} NAME)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${template} bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes ${bytes})
    string(APPEND constants "static const char ${name}[] = \"${bytes}\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@constants@" @ONLY)
target_include_directories(creel PRIVATE ${PROJECT_BINARY_DIR}/generated)

add_library(templates OBJECT ${templates})
target_include_directories(templates PRIVATE ${PROJECT_SOURCE_DIR}/framework/include)
