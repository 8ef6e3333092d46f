lockstep_host_library(lockstep_properties SOURCES *.cpp declared/*.cpp fuzz/*.cpp PUBLIC lockstep_harness rapidcheck)
