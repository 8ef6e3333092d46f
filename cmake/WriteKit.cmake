# Writes the FILES under SOURCE_DIR to OUTPUT, as kit_files() of harness/plugin/kit.h.
set(entries "")
foreach(path IN LISTS FILES)
  file(READ ${SOURCE_DIR}/${path} text)
  string(APPEND entries "    {\"${path}\", R\"kit(${text})kit\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"harness/plugin/kit.h\"

std::span<const lockstep::harness::KitFile> lockstep::harness::kit_files() {
  static constexpr KitFile kFiles[] = {\n${entries}  };
  return kFiles;
}\n")
