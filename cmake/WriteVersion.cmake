# Runs at every build, and touches OUTPUT only when the commit has changed.
execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=* WORKING_DIRECTORY ${SOURCE_DIR}
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit OR NOT EXISTS ${SOURCE_DIR}/.git)
  set(commit unknown)
endif()
configure_file(${SOURCE_DIR}/harness/support/version.cpp.in ${OUTPUT} @ONLY)
