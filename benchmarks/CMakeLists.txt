file(READ workloads/scorecard.csv scorecard_csv)
file(READ workloads/scorecard_emulated.csv emulated_scorecard_csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS workloads/scorecard.csv workloads/scorecard_emulated.csv)
configure_file(scorecards.h.in ${PROJECT_BINARY_DIR}/generated/scorecards.h @ONLY)

lockstep_host_library(lockstep_benchmarks SOURCES *.cpp gate/*.cpp search/*.cpp sweep/*.cpp tuner/*.cpp
                 PUBLIC lockstep_harness PRIVATE benchmark::benchmark Boost::headers Eigen3::Eigen)
target_include_directories(lockstep_benchmarks PRIVATE ${PROJECT_BINARY_DIR})
