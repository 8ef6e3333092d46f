lockstep_library(lockstep_generators SOURCES cases.cpp shrink.cpp generators/*.cpp PUBLIC lockstep_harness rapidcheck)
