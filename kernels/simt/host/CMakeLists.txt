lockstep_library(lockstep_emulated_kernels SOURCES ${PROJECT_SOURCE_DIR}/kernels/*/*.cu *.cpp
                 PUBLIC lockstep_headers lockstep_emulator)
add_library(lockstep::emulated_kernels ALIAS lockstep_emulated_kernels)
target_compile_definitions(lockstep_emulated_kernels PUBLIC LOCKSTEP_EMULATED)
target_include_directories(lockstep_emulated_kernels PRIVATE ${lockstep_rules_dir})
add_dependencies(lockstep_emulated_kernels lockstep_policy_rules)
# Device code views the same bytes as several types, as CUDA allows in practice.
target_compile_options(lockstep_emulated_kernels PRIVATE -fno-strict-aliasing ${lockstep_sanitize_flags})

get_target_property(sources lockstep_emulated_kernels SOURCES)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
