lockstep_add_plugin(argmax_emulated EMULATED argmax_plugin.cu)

if(LOCKSTEP_WITH_CUDA)
  lockstep_add_plugin(argmax_gpu argmax_plugin.cu)

  add_executable(call_topk call_topk.cpp)
  target_link_libraries(call_topk PRIVATE lockstep::kernels)
endif()
