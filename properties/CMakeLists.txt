lockstep_host_library(lockstep_properties SOURCES *.cpp fuzz/*.cpp PUBLIC lockstep_harness rapidcheck)
