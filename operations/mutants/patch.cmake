# Copies FILES from the folder ORIGINAL to PATCHED, with each seeded bug behind its switch. It touches only the
# copies that change.
cmake_policy(VERSION 3.25)

foreach(file IN LISTS FILES)
  file(READ ${ORIGINAL}/${file} source_of_${file})
endforeach()

set(count 0)
function(mutant name op file text replacement)
  set(source "${source_of_${file}}")
  string(FIND "${source}" "${text}" first)
  string(FIND "${source}" "${text}" last REVERSE)
  if(first EQUAL -1 OR NOT first EQUAL last)
    # Only the tests fail for it, so that editing a kernel does not stop the build.
    message(WARNING "The mutant ${name} no longer fits kernels/${file}: mend it in kernel_mutants.cmake")
  else()
    string(REPLACE MUTANT "(lockstep_active_mutant == ${count})" replacement "${replacement}")
    string(REPLACE "${text}" "${replacement}" source "${source}")
  endif()
  math(EXPR count "${count} + 1")
  set(source_of_${file} "${source}" PARENT_SCOPE)
  set(count ${count} PARENT_SCOPE)
endfunction()
include(${CMAKE_CURRENT_LIST_DIR}/kernel_mutants.cmake)

foreach(file IN LISTS FILES)
  set(source "#include <utility>\nextern int lockstep_active_mutant;\n${source_of_${file}}")
  file(CONFIGURE OUTPUT ${PATCHED}/${file} CONTENT "@source@" @ONLY)
endforeach()
